"""`team`."""

import click

from bot.cli.common.screen import show_card
from bot.cli.common.session import Session, with_session
from core.control.actions.agents import proposals
from core.control.reports import team_reports
from core.team.agents import credits


@click.group()
def team() -> None:
    """Show the org chart, or get a team proposed."""


@team.command("show")
@with_session
async def show_team(session: Session) -> None:
    """Show the org chart, with each agent's issues, level and credits."""
    rows = [
        {"name": ("" if session.as_json else "  " * each.depth) + each.agent.name, "role": each.role.name}
        | {"state": each.state, "issues": each.issues if session.as_json else " ".join(f"#{n}" for n in each.issues)}
        | {"level": each.standing.level if each.role.kind in ("builder", "reviewer") else None}
        | {
            "seat": credits.plain(each.agent.seat),
            "grant": credits.plain(each.agent.credits),
            "free": credits.plain(each.free),
        }
        for each in await team_reports.members((await session.workspace()).id)
    ]
    session.table(rows, "")


@team.command("propose")
@click.argument("specialists", nargs=-1)
@with_session
async def propose_team(session: Session, specialists: tuple[str, ...]) -> None:
    """Get a card with a team that fits the sources, or that has these roles. This makes no model call."""
    thread = await session.thread()
    roles = dict.fromkeys(specialists, "") or await proposals.fitting_roles(thread.workspace)
    ask = await proposals.propose_team(session.person, thread, roles, session.settings)
    if session.as_json:
        session.say("", {"ask": ask.id, "text": ask.card.text})
    else:
        show_card(ask)
