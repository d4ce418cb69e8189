"""`workspace`."""

import click

from bot.cli.common.session import Session, with_session
from core.control.actions.admin import workspace_acts, workspace_removal
from core.control.reports import budget_reports
from core.team.workspace import people, sources, workspaces
from core.team.workspace.workspaces import Workspace

ACCENT = click.option("--accent", metavar="COLOUR", help="Its colour, such as #4f7cff.")


@click.group()
def workspace() -> None:
    """Workspaces: each has its own sources, team and issues."""


@workspace.command("list")
@with_session
async def list_workspaces(session: Session) -> None:
    """List the workspaces."""
    rows = [await _row(each) for each in await people.workspaces_of(session.person)]
    session.table(rows, workspaces.NO_WORKSPACE)


@workspace.command("create")
@click.argument("name")
@ACCENT
@with_session
async def create_workspace(session: Session, name: str, accent: str | None) -> None:
    """Make a workspace with a starter team."""
    made = await workspace_acts.create_workspace(session.person, name, accent)
    then = f"Next: pocketcrew source add FOLDER --workspace '{made.facts.name}'"
    session.say(f"{made.sentence} {then}\n{await budget_reports.in_brief(made.facts.id)}", await _row(made.facts))


@workspace.command("set")
@click.option("--name", help="Its new name.")
@ACCENT
@with_session
async def set_workspace(session: Session, name: str | None, accent: str | None) -> None:
    """Rename a workspace, or change its colour."""
    changed = await workspace_acts.change_workspace(
        session.person, (await session.workspace()).id, name=name, accent=accent
    )
    session.say(changed.sentence, await _row(changed.facts))


@workspace.command("remove")
@click.argument("name")
@with_session
async def remove_workspace(session: Session, name: str) -> None:
    """Remove a workspace for good, with its team, issues and wiki. Your repositories are untouched."""
    chosen = workspaces.choose(await people.workspaces_of(session.person), name)
    session.say((await workspace_removal.remove(session.person, chosen.id)).sentence)


async def _row(each: Workspace) -> dict[str, object]:
    return {"name": each.name, "accent": each.accent, "paused": each.paused, "sources": len(await sources.of(each.id))}
