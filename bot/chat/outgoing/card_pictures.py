"""Keeps a merge card's pictures near it, wherever and whenever it is shown, and sends none twice in a row."""

from bot.chat.outgoing import outbox
from bot.chat.outgoing.messages import Artist
from core.team.messages.asks import Ask
from core.work.issues import screenshots
from core.work.issues.issues import Issue
from core.work.issues.page_pictures import Screenshot

NEAR = 16
"""In messages of ours. It has room for all of a card's pictures, and a short talk."""


async def put(artist: Artist, chat: str, issue_id: int, picture: Screenshot, heading: str = "") -> None:
    """Unless it is only a short scroll away."""
    platform, digest = artist.platform.name, str(picture.path)
    if not await outbox.is_among_latest(platform, chat, digest, NEAR):
        drawn = artist.file(heading, picture.path, picture.caption)
        await outbox.put(platform, chat, drawn, digest=digest, issue=issue_id, workspace=artist.workspace)


async def put_missing(artist: Artist, chat: str, ask: Ask, heading: str = "") -> None:
    """Ahead of a copy of the card."""
    if ask.kind == "merge":
        for picture in await screenshots.for_card(await Issue.get(ask.issue)):
            await put(artist, chat, ask.issue, picture, heading)
