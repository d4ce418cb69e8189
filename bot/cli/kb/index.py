"""`kb index`."""

import dataclasses
import sys

import click

from bot.cli.common.session import Session, with_session
from core.base.system.refusal import Refusal
from core.control.actions.knowledge import embedding_acts, index_acts
from core.knowledge.source_sync import Progress, Synced

WORTH_TELLING = 100


@click.command()
@click.option("--words-only", is_flag=True, help="Do not wait for embeddings; `up` fills them in.")
@with_session
async def index(session: Session, words_only: bool) -> None:
    """Bring the wiki and the search up to date with the sources. `up` does this by itself."""
    workspace, progress = await session.workspace(), _progress(quiet=session.as_json)
    synced = await index_acts.index(session.person, workspace, session.settings.home, progress)
    note = "" if words_only else await embedding_acts.fill_in(session.settings, workspace.id, progress)
    if problems := [each.problem for each in synced if each.problem]:
        raise Refusal(" ".join([*problems, "The other sources are up to date." if len(problems) < len(synced) else ""]))
    lines = [*map(_describe, synced), note] if synced else ["There are no sources."]
    session.say("\n".join(filter(None, lines)), [dataclasses.asdict(each) | {"note": note} for each in synced])


def _describe(done: Synced) -> str:
    changes = f"{done.read:,} read, {done.removed:,} removed, {done.pages:,} pages written"
    return (
        f"{done.source}: {done.files:,} files ({changes if done.read or done.removed or done.pages else 'no change'})."
    )


def _progress(*, quiet: bool) -> Progress:
    """One line that changes at a terminal, and elsewhere a line for each tenth."""
    told: set[tuple[str, int]] = set()

    def tell(what: str, done: int, total: int) -> None:
        line, tenth = f"Indexing {what}: {done:,} of {total:,}", (what, done * 10 // total)
        if sys.stderr.isatty():
            click.echo(f"\r\x1b[K{line if done < total else ''}", err=True, nl=False)
        elif total >= WORTH_TELLING and tenth not in told and not quiet:
            told.add(tenth)
            click.echo(line, err=True)

    return tell
