"""Slack's conversations as chats. A DM is its person's id, a channel "#ID" and a thread "#ID/TS".

A TS is the time stamp that names a message within its conversation. A DM is one chat, whatever threads it has.
"""

import re

from bot.chat.render.platform import parent_of
from bot.chat.render.update_fields import text_at

_TS = re.compile(r"([0-9]{1,11})\.([0-9]{6})")


def is_direct(chat: str) -> bool:
    return not chat.startswith("#")


def is_direct_channel(channel: str) -> bool:
    return channel.startswith("D")


def channel_in(chat: str) -> str:
    """Of a chat that is not direct."""
    return parent_of(chat).removeprefix("#")


def thread_in(chat: str) -> str:
    return chat.partition("/")[2]


def chat_of(channel: str, user: str, thread: str = "") -> str:
    """`user` is whoever has just done something there."""
    if is_direct_channel(channel):
        return user
    return f"#{channel}/{thread}" if thread else f"#{channel}"


def thread_of(message: object) -> str:
    """Empty for a thread's first message, which is in the channel itself."""
    thread = text_at(message, "thread_ts")
    return "" if thread == text_at(message, "ts") else thread


def position_of(ts: str) -> int:
    """In microseconds; 0 for what is no time stamp."""
    match = _TS.fullmatch(ts)
    return int(match[1] + match[2]) if match else 0


def ts_at(position: int) -> str:
    return f"{position // 10**6}.{position % 10**6:06}"
