"""`cost`."""

import click

from bot.cli.common.session import Session, plain, with_session
from core.base.store.rows import now
from core.control.reports import cost_reports
from core.control.reports.cost_reports import By


@click.command()
@click.option(
    "--by",
    type=click.Choice(cost_reports.GROUPINGS, case_sensitive=False),
    default="agent",
    show_default=True,
    help="What each row adds up: an agent, issue, model or day.",
)
@click.option("--days", type=int, default=7, show_default=True, help="Today, and those before it.")
@with_session
async def cost(session: Session, by: By, days: int) -> None:
    """Requests, tokens, cache use and cost. In JSON, `usd` is null where no price is known."""
    workspace_id = (await session.workspace()).id
    lines = [plain(line) for line in await cost_reports.ledger(workspace_id, by, days)]
    session.say(await cost_reports.cost(workspace_id, now(), by, days), lines)
