"""The commit up to which a source was last synced in full, so that the next sync looks only at what differs from it."""

from piccolo.columns import Text

from core.base.store.database import fetch
from core.base.store.rows import Row, link, now
from core.team.workspace.sources import Source


class Watermark(Row):
    source = link(Source)
    commit = Text()
    stamp = Text()

    rules = ("CREATE UNIQUE INDEX watermark_source ON watermark (source)",)


async def find(source: Source) -> str:
    found = await Watermark.first("SELECT * FROM watermark WHERE source = $1 AND stamp = $2", source.id, _stamp(source))
    return found.commit if found else ""


async def place(source: Source, commit: str) -> None:
    await Watermark.add(source=source.id, commit=commit, stamp=_stamp(source))


async def remove(source: Source) -> None:
    await fetch("DELETE FROM watermark WHERE source = $1", source.id)


def _stamp(source: Source) -> str:
    """The overviews show the commands. Every file is looked at once a day, as an upgrade may skip other files."""
    return f"{now():%Y-%m-%d}\n{source.commands}"
