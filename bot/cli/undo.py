"""`undo`."""

import click

from bot.cli.common.issue_row import issue_row
from bot.cli.common.session import Session, with_session
from core.control.actions.delivery import undo_acts


@click.command()
@click.argument("number", type=int)
@click.argument("reason", nargs=-1)
@with_session
async def undo(session: Session, number: int, reason: tuple[str, ...]) -> None:
    """Revert a merged issue, through checks, review and a card."""
    filed = await undo_acts.undo(session.person, await session.thread(), number, " ".join(reason))
    session.say(filed.sentence, issue_row(filed.facts))
