"""Making a workspace, and changing its name or colour."""

from core.base.store.database import fetch, transaction
from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.team.agents import agents
from core.team.limits import budgets
from core.team.permissions.rights import as_person
from core.team.workspace import people, workspaces
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import ACCENTS, Workspace


async def create_workspace(person: Person, name: str, accent: str | None = None) -> ActResult[Workspace]:
    if not person.operator:
        raise Refusal("Only whoever runs this installation can make a workspace.")
    async with transaction():
        name = await _unused_name(name)
        others = await workspaces.every()
        accent = workspaces.valid_accent(accent or ACCENTS[len(others) % len(ACCENTS)])
        paused = bool(others) and all(each.paused_with_all for each in others)
        workspace = await Workspace.add(name=name, accent=accent, paused=paused, paused_with_all=paused)
        home = await Thread.add(workspace=workspace.id, is_home=True)
        await agents.hire_starter_team(workspace.id, home.id)
        await budgets.give_starters(workspace.id)
        await people.seat_operators()
    return ActResult(workspace, f"Made {workspace.name}, with a starter team.")


async def change_workspace(
    person: Person, workspace_id: int, *, name: str | None, accent: str | None
) -> ActResult[Workspace]:
    async with as_person(person, workspace_id, "owner") as workspace:
        former_name = workspace.name
        await workspace.change(
            name=await _unused_name(name, workspace_id) if name is not None else workspace.name,
            accent=workspaces.valid_accent(workspace.accent if accent is None else accent),
        )
    renamed = f"{former_name} is now called {workspace.name}. " if workspace.name != former_name else ""
    return ActResult(workspace, f"{renamed}{workspace.name} has the colour {workspace.accent}.")


async def _unused_name(name: str, own_id: int = 0) -> str:
    name = workspaces.valid_name(name)
    await fetch(workspaces.LOCK_NAMES)
    if any(other.name.casefold() == name.casefold() and other.id != own_id for other in await workspaces.every()):
        raise Refusal(f"There is already a workspace called {name}.")
    return name
