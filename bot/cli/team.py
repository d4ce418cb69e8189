"""`status` and `agent`."""

import click

from bot.cli.session import Session, with_session
from core.base.store.presence import is_up
from core.control.reports import status as standing


@click.command()
@with_session
async def status(session: Session) -> None:
    """Show what is going on, and what waits for you."""
    text = await standing.status(session.person, (await session.workspace()).id)
    session.say(text if await is_up() else f"{text}\n\n`pocketcrew up` is not running.")


@click.group()
def agent() -> None:
    """The agents of a workspace."""


@agent.command("list")
@click.option("--all", "with_retired", is_flag=True, help="Those who have retired too.")
@with_session
async def list_agents(session: Session, with_retired: bool) -> None:
    """List the agents and what each is doing."""
    team = await standing.team(session.person, await session.workspace(), with_retired=with_retired)
    session.table([{"name": a.name, "role": a.role, "superior": a.superior, "state": a.state} for a in team], "")
