"""Removing a workspace. It is emptied of people and stays paused, and none of its work is deleted."""

from core.base.store.database import fetch
from core.base.store.slow_parts import in_one_transaction
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.control.actions.agents import pause_acts
from core.control.actions.messages import hub_member_acts
from core.team.automation import watchdogs
from core.team.messages import asks, hub_contacts
from core.team.permissions.rights import as_person
from core.team.workspace import people, workspaces
from core.team.workspace.people import NotAllowed, Person
from core.team.workspace.workspaces import Workspace
from core.work.issues import issues

WHAT_IT_ENDS = "Its team, issues and wiki can no longer be reached. Your repositories are untouched."


async def remove(person: Person, workspace_id: int) -> ActResult[None]:
    if not person.operator:
        raise NotAllowed("Only whoever runs this installation can remove a workspace.")
    return await in_one_transaction(lambda: _remove(person, workspace_id))


async def _remove(person: Person, workspace_id: int) -> ActResult[None]:
    async with as_person(person, workspace_id, "owner") as workspace:
        await _require_at_rest(workspace)
        await pause_acts.stop(person, workspace_id)
        if await hub_contacts.hub_of(workspace_id):
            await hub_member_acts.leave(person, workspace_id)
        for watchdog in await watchdogs.of(workspace_id):
            await watchdogs.forget(watchdog)
        await fetch("UPDATE schedule SET enabled = false WHERE workspace = $1", workspace_id)
        await fetch("UPDATE source SET removed = true WHERE workspace = $1", workspace_id)
        await asks.withdraw(await asks.open_in(workspace_id), f"{person.name} removed {workspace.name}.")
        await workspace.change(is_removed=True, paused=True)
        await people.unseat_all(workspace_id)
    return ActResult(None, f"Removed {workspace.name}. {WHAT_IT_ENDS}")


async def _require_at_rest(workspace: Workspace) -> None:
    await fetch(workspaces.LOCK_NAMES)
    if len(await workspaces.every()) == 1:
        raise Refusal(f"{workspace.name} is the only workspace: make another first, or rename this one.")
    busy = await issues.where(workspace.id, f"step <> '' OR base <> '' AND {issues.IS_OPEN}")
    if busy:
        numbers = one_line(", ".join(f"#{issue.number}" for issue in busy), 200)
        raise Refusal(f"{workspace.name} has work under way ({numbers}): finish or cancel it, and let it be tidied.")
