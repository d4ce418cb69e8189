"""`memory`."""

import click

from bot.cli.common.session import Session, with_session
from bot.cli.kb.pages import follow
from core.control.actions.act_result import ActResult
from core.control.actions.knowledge import memory_acts
from core.knowledge.memory import entries
from core.knowledge.memory.entries import Kind, Memory


@click.group()
def memory() -> None:
    """What the team remembers. That is phase, objectives, decisions, learnings, journal, reports and wrap-ups."""


@memory.command("list")
@click.option("--kind", "kinds", multiple=True, type=click.Choice(entries.KINDS), help="Only these.")
@click.option("--limit", type=click.IntRange(1, 10**9), help="Only the latest so many.")
@with_session
async def list_memories(session: Session, kinds: tuple[str, ...], limit: int | None) -> None:
    """List the memories, each with its number."""
    found = await memory_acts.read(session.person, await session.workspace(), kinds or entries.KINDS, limit)
    session.say("\n".join(each.line for each in found) or memory_acts.NO_MEMORIES, list(map(_row, found)))


@memory.command()
@click.argument("kind", type=click.Choice(memory_acts.FOR_PEOPLE))
@click.argument("text")
@with_session
async def add(session: Session, kind: Kind, text: str) -> None:
    """Add a memory. A phase or objectives replace the earlier ones."""
    await _tell(session, await memory_acts.add(session.person, (await session.workspace()).id, kind, text))


@memory.command()
@click.argument("number", type=int)
@click.argument("text")
@with_session
async def correct(session: Session, number: int, text: str) -> None:
    """Replace a memory's text."""
    await _tell(session, await memory_acts.correct(session.person, (await session.workspace()).id, number, text))


@memory.command()
@click.argument("numbers", type=int, nargs=-1, required=True)
@with_session
async def forget(session: Session, numbers: tuple[int, ...]) -> None:
    """Delete memories."""
    gone = await memory_acts.forget(session.person, (await session.workspace()).id, numbers)
    await follow(session)
    session.say(gone.sentence)


@memory.command("wrap-up")
@with_session
async def wrap_up(session: Session) -> None:
    """Sum up what has happened since the last wrap-up, without waiting for the team to fall quiet."""
    await _tell(session, await memory_acts.wrap_up(session.person, (await session.workspace()).id))


async def _tell(session: Session, told: ActResult[Memory]) -> None:
    await follow(session)
    session.say(told.sentence, _row(told.facts))


def _row(each: Memory) -> dict[str, object]:
    own = {name: getattr(each, name) for name in ("kind", "text", "author", "issues", "files", "stale")}
    return {"number": each.id, "time": each.created.isoformat(timespec="seconds")} | own
