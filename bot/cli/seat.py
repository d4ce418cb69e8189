"""`seat`."""

import click

from bot.cli.common.session import Session, with_session
from core.control.actions.agents import role_acts
from core.control.reports import team_reports
from core.team.agents import credits, seats


@click.group()
def seat() -> None:
    """What a seat on each model costs, in credits."""


@seat.command("list")
@with_session
async def list_seats(session: Session) -> None:
    """List the models that are priced or on the roster."""
    workspace = await session.workspace()
    usual = {each.model.lower(): each.seat for each in await team_reports.roster(workspace.id, session.settings)}
    prices = usual | await seats.prices(workspace.id)
    session.table([{"model": model, "credits": credits.plain(price)} for model, price in prices.items()], "")


@seat.command("set")
@click.argument("model")
@click.argument("price", metavar="CREDITS")
@with_session
async def set_seat(session: Session, model: str, price: str) -> None:
    """Price a model's seat, also for the agents that are on it."""
    workspace = await session.workspace()
    done = await role_acts.set_seat(session.person, workspace.id, model, credits.amount_of(price), session.settings)
    session.say(done.sentence)
