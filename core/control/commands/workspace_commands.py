"""/workspace."""

from core.control.commands.command_call import Call
from core.team.workspace import people, workspaces
from core.team.workspace.people import Person


async def workspace(call: Call) -> str:
    mine = await people.workspaces_of(call.person)
    if not call.chat.is_private:
        return f"This chat belongs to {call.workspace.name}. An owner changes that with /bind."
    current = workspaces.choose(mine, call.rest) if call.rest else call.workspace
    await call.chat.switch(current.id)
    others = ", ".join(each.name for each in mine if each.id != current.id)
    return f"You are in {current.name}." + (f" To switch, send /workspace and one of: {others}." if others else "")


async def workspace_names(person: Person, workspace_id: int) -> list[str]:
    return [each.name for each in await people.workspaces_of(person)]
