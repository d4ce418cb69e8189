"""Reading stored updates. Any field may be missing or of another type: a stored update must never raise.

Slack sends no names, and nothing of the message that is replied to: `details.py` adds those.
"""

import json
from dataclasses import astuple, dataclass
from datetime import UTC, datetime

from bot.chat.render.platform import Attachment, Picked, Post, Pressed, Quote, Said, Sender
from bot.chat.render.update_fields import at, count_at, list_at, text_at
from bot.slack import message_text
from bot.slack.addresses import chat_of, is_direct_channel, position_of, thread_of
from bot.slack.manifest import SHORTCUT

PAIRING = ("start", "join")
_WRITTEN = (None, "file_share", "thread_broadcast", "me_message")
_KINDS = {"image": "photo", "video": "video", "audio": "audio file"}


@dataclass(frozen=True)
class Receipt:
    """Where to show something to one person alone."""

    channel: str
    user: str
    thread: str = ""
    response_url: str = ""

    def __str__(self) -> str:
        return json.dumps(astuple(self))

    @classmethod
    def read(cls, receipt: str) -> "Receipt":
        return cls(*json.loads(receipt))


def read_update(payload: object) -> Said | Pressed | Picked | None:
    kind, event, bot = text_at(payload, "kind"), at(payload, "event"), text_at(payload, "bot")
    if kind in ("message", "edit") and is_from_person(event):
        return _read_message(text_at(payload, "channel"), event, bot, edited=kind == "edit")
    if kind == "command" and text_at(event, "user_id"):
        return _read_command(event)
    if kind == "interaction" and text_at(event, "user", "id"):
        return _read_interaction(event, bot)
    if kind == "reaction" and text_at(event, "user") not in ("", bot):
        return _read_reaction(event)
    return None


def is_from_person(message: object) -> bool:
    is_app = at(message, "bot_id") or text_at(message, "user") in ("", "USLACKBOT")
    return at(message, "subtype") in _WRITTEN and not is_app


def command_name(command: object) -> str:
    return next(iter(text_at(command, "text").split()), "help").removeprefix("/").lower()


def post_of(message: object, bot: str) -> Post:
    """An app's has its name and no id, since it is nobody's account."""
    app = text_at(message, "bot_profile", "name") or text_at(message, "username") or "An app"
    writer = _sender(text_at(message, "user")) if is_from_person(message) else Sender("", app)
    text, forwarded = message_text.shown(message, bot), bool(message_text.shares(message))
    return Post(text_at(message, "ts"), writer, text, attachments_of(message), forwarded)


def attachments_of(message: object) -> tuple[Attachment, ...]:
    shared = (file for share in message_text.shares(message) for file in list_at(share, "files"))
    return tuple(
        Attachment(_kind(file), text_at(file, "name"), count_at(file, "size"), text_at(file, "id"))
        for file in (*list_at(message, "files"), *shared)
    )


def _read_message(channel: str, message: object, bot: str, *, edited: bool) -> Said | None:
    user, thread, words = text_at(message, "user"), thread_of(message), message_text.typed(message, bot)
    shares, attachments = message_text.shares(message), attachments_of(message)
    is_forward = bool(shares) and not words
    if is_forward:
        text = "\n\n".join(message_text.readable(text_at(each, "text")) for each in shares)
    else:
        text = message_text.with_shares(words, message)
    mentions_us = message_text.mentions(message, bot)
    if not (channel and (text or attachments or mentions_us)):
        return None
    return Said(
        chat_of(channel, user, thread),
        _sender(user),
        text_at(message, "ts"),
        text,
        mentions_us=mentions_us,
        edited=edited,
        forwarded=is_forward,
        attachments=attachments,
        quote=Quote(thread) if thread and is_direct_channel(channel) else None,
    )


def _read_command(command: object) -> Said:
    """Nobody else sees a slash command, so a pairing code counts as sent in private wherever it was typed."""
    user, channel = text_at(command, "user_id"), text_at(command, "channel_id")
    chat = user if command_name(command) in PAIRING else chat_of(channel, user)
    text = message_text.unescaped(text_at(command, "text")).strip().removeprefix("/") or "help"
    receipt = Receipt(channel, user, response_url=text_at(command, "response_url"))
    return Said(chat, _sender(user), "", f"/{text}", mentions_us=True, receipt=str(receipt))


def _read_interaction(interaction: object, bot: str) -> Pressed | Picked | None:
    user, channel = text_at(interaction, "user", "id"), text_at(interaction, "channel", "id")
    message = at(interaction, "message")
    ts, thread = text_at(message, "ts"), thread_of(message)
    receipt = str(Receipt(channel, user, thread, text_at(interaction, "response_url")))
    if at(interaction, "type") == "block_actions" and (data := text_at(interaction, "actions", 0, "value")):
        return Pressed(chat_of(channel, user, thread), _sender(user), receipt, ts, data)
    if at(interaction, "type") == "message_action" and at(interaction, "callback_id") == SHORTCUT:
        return Picked(chat_of(channel, user, thread or ts), _sender(user), receipt, ts, posts=(post_of(message, bot),))
    return None


def _read_reaction(event: object) -> Picked | None:
    user, channel, ts = text_at(event, "user"), text_at(event, "item", "channel"), text_at(event, "item", "ts")
    name = text_at(event, "reaction").partition("::")[0]  # without its skin tone
    if not (channel and ts and name):
        return None
    not_before = None if text_at(event, "event_ts") else datetime.fromtimestamp(position_of(ts) / 10**6, UTC)
    receipt = str(Receipt(channel, user))
    return Picked(chat_of(channel, user), _sender(user), receipt, ts, reaction=name, not_before=not_before)


def _sender(user: str) -> Sender:
    return Sender(user, user)


def _kind(file: object) -> str:
    if at(file, "subtype") == "slack_audio":
        return "voice note"
    return _KINDS.get(text_at(file, "mimetype").partition("/")[0], "document")
