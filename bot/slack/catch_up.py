"""Fetching what was said while we were away. Slack gives up on an event after a few minutes."""

import time
from collections.abc import Mapping
from typing import Any

from bot.chat.render.platform import RawUpdate
from bot.chat.render.update_fields import list_at, text_at
from bot.slack.addresses import position_of, thread_in, ts_at
from bot.slack.api import Api, Failure
from bot.slack.raw_events import Recorder
from bot.slack.updates import is_from_person

LOOK_BACK = 200
"""How many messages before the cursor are looked at for new replies, edits and reactions."""
MOST_OLDER_THREADS = 20
_DAY = 24 * 3600 * 10**6
_OLDEST_CHANGE = 2 * _DAY
"""Less than the time for which the inbox knows what it has had, or a change would be taken twice."""


async def missed(api: Api, recorder: Recorder, chat: str, cursors: Mapping[str, int]) -> list[RawUpdate]:
    """In a channel or DM and its threads, oldest first. `cursors` has that chat, and the threads that are in use."""
    now = time.time_ns() // 1000
    cursor = cursors.get(chat) or now - _DAY
    channel = await api.channel_of(chat)
    messages = await _history(api, channel, cursor)
    for thread in _threads_to_read(messages, cursors, cursor):
        try:
            messages |= {each["ts"]: each for each in await api.thread(channel, thread, ts_at(cursor))}
        except Failure as failure:
            if not failure.is_lasting:
                raise
    updates = []
    for ts, message in sorted(messages.items()):
        edited = position_of(text_at(message, "edited", "ts"))
        if position_of(ts) > cursor:
            updates += recorder.message(channel, message)
        elif is_from_person(message) and edited > max(cursor - 10**6, now - _OLDEST_CHANGE):
            updates.append(recorder.edit(channel, message))
        for reaction in list_at(message, "reactions") if position_of(ts) > now - _OLDEST_CHANGE else []:
            updates += [recorder.reaction(channel, ts, reaction["name"], user) for user in list_at(reaction, "users")]
    return updates


async def _history(api: Api, channel: str, cursor: int) -> dict[str, dict[str, Any]]:
    """It has no replies, but says of each thread when it had its last."""
    messages: dict[str, dict[str, Any]] = {}
    async for page in api.pages("conversations.history", channel=channel):
        messages |= {message["ts"]: message for message in page}
        if sum(position_of(ts) <= cursor for ts in messages) >= LOOK_BACK:
            break
    return messages


def _threads_to_read(messages: Mapping[str, dict[str, Any]], cursors: Mapping[str, int], cursor: int) -> list[str]:
    changed = [ts for ts, message in messages.items() if position_of(text_at(message, "latest_reply")) > cursor]
    last_used_first = map(thread_in, sorted(cursors, key=lambda chat: cursors[chat], reverse=True))
    return changed + [ts for ts in last_used_first if ts and ts not in messages][:MOST_OLDER_THREADS]
