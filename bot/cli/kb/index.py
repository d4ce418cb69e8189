"""`kb index`."""

import dataclasses

import click

from bot.cli.common.search_output import progress_lines
from bot.cli.common.session import Session, with_session
from core.base.system.refusal import Refusal
from core.control.actions.knowledge import embedding_acts, index_acts
from core.knowledge.source_sync import Synced


@click.command()
@click.option("--words-only", is_flag=True, help="Do not wait for embeddings; `up` fills them in.")
@with_session
async def index(session: Session, words_only: bool) -> None:
    """Bring the wiki and the search up to date with the sources. `up` does this by itself."""
    workspace, progress = await session.workspace(), progress_lines(quiet=session.as_json)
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
