"""`status` and `attention`."""

import click

from bot.cli.common.session import Session, with_session
from core.base.store.presence_connection import is_up
from core.control.reports import status_reports as standing
from core.control.reports.attention import NO_NEEDS, needs


@click.command()
@with_session
async def status(session: Session) -> None:
    """Show what is going on, and what waits for you."""
    text = await standing.status(session.person, (await session.workspace()).id)
    session.say(text if await is_up() else f"{text}\n\n`pocketcrew up` is not running.")


@click.command()
@with_session
async def attention(session: Session) -> None:
    """List what needs a person, oldest first. It has cards, urgent mail, held-up issues and failed agents."""
    rows = [
        {"since": need.since.astimezone().isoformat(" ", "minutes"), "kind": need.kind, "text": need.text}
        | {"ask": need.ask.id if need.ask else None}
        for need in await needs((await session.workspace()).id)
    ]
    session.table(rows, NO_NEEDS)
