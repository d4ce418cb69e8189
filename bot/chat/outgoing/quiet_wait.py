"""Quiet hours on a platform that has no silent messages: what should make no sound waits until they are over."""

from bot.chat.outgoing import outbox
from bot.chat.outgoing.outbox import Outgoing
from core.base.store.database import fetch
from core.base.store.rows import now
from core.team.workspace import people, quiet_hours

LOOK_AGAIN_SECONDS = 60
IS_AWAKE = "SELECT FROM incoming WHERE (platform, lane) = ($1, $2) AND handled AND created > now() - interval '30 min'"


async def has_to_wait(row: Outgoing) -> bool:
    """Only in a private chat, and only until its person writes, or something that may make a sound comes."""
    if row.action != "send" or not row.message.silent:
        return False
    person = await people.identify(row.platform, row.chat)
    if not (person and quiet_hours.is_quiet(person, now())) or await fetch(IS_AWAKE, row.platform, row.chat):
        return False
    return all(each.message.silent for each in await outbox.unsent_messages(row.platform, row.chat))
