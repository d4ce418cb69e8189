"""Reading stored updates. Any field may be missing or of another type: a stored update must never raise."""

import re
from typing import Any

from bot.chat.platform import Attachment, Pressed, Quote, Said, Sender
from bot.discord.rendering import unescape

COMMAND, PRESS, COMPLETION = 2, 3, 4
_ORDINARY, _REPLY = 0, 19
THREADS = (10, 11, 12)
_MENTION = re.compile(r"<(@!?|@&|#)([0-9]+)>( ?)")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)[0-9]+>")
_KINDS = {"image": "photo", "video": "video", "audio": "audio file"}


def read_update(payload: object) -> Said | Pressed | None:
    kind, chat, event = _text(payload, "kind"), _text(payload, "chat"), _get(payload, "event")
    if chat and kind == "interaction":
        return _read_interaction(chat, event)
    if chat and kind in ("message", "edit") and is_from_person(event):
        return _read_message(chat, event, payload)
    return None


def is_from_person(message: object) -> bool:
    is_written = _get(message, "type") in (_ORDINARY, _REPLY) and not _get(message, "webhook_id")
    return is_written and _person(_get(message, "author")) is not None


def sender_of_interaction(interaction: object) -> Sender | None:
    return _person(_get(interaction, "member", "user") or _get(interaction, "user"))


def chat_of_interaction(interaction: object) -> str:
    if not _get(interaction, "guild_id"):
        return _text(interaction, "user", "id")
    is_thread = _get(interaction, "channel", "type") in THREADS
    parent = f"{_text(interaction, 'channel', 'parent_id')}/" if is_thread else ""
    return f"#{parent}{_text(interaction, 'channel', 'id') or _text(interaction, 'channel_id')}"


def argument_of(interaction: object) -> str:
    return _text(interaction, "data", "options", 0, "value")


def files_of(message: object) -> list[Any]:
    return _list(message, "attachments") + _list(message, "message_snapshots", 0, "message", "attachments")


def _read_interaction(chat: str, interaction: object) -> Said | Pressed | None:
    if not (sender := sender_of_interaction(interaction)):
        return None
    interaction_id, token = _text(interaction, "id"), _text(interaction, "token")
    if _get(interaction, "type") == PRESS and (data := _text(interaction, "data", "custom_id")):
        return Pressed(chat, sender, f"press:{interaction_id}:{token}", _text(interaction, "message", "id"), data)
    if _get(interaction, "type") == COMMAND and (name := _text(interaction, "data", "name")):
        text = f"/{name} {argument_of(interaction)}".strip()
        return Said(chat, sender, interaction_id, text, receipt=f"command:{interaction_id}:{token}")
    return None


def _read_message(chat: str, message: object, context: object) -> Said | None:
    sender, text, attachments = _person(_get(message, "author")), _words(message, context), _attachments(message)
    mentions_us = any(_is_us(match, context) for match in _MENTION.finditer(_text(message, "content")))
    if not (sender and (text or attachments or mentions_us)):
        return None
    return Said(
        chat,
        sender,
        _text(message, "id"),
        text,
        mentions_us=mentions_us,
        edited=_get(context, "kind") == "edit",
        forwarded=bool(_list(message, "message_snapshots")),
        attachments=attachments,
        quote=_quote(message, context) if _get(message, "type") == _REPLY else None,
    )


def _quote(message: object, context: object) -> Quote:
    replied = _get(message, "referenced_message")
    ours = _text(replied, "author", "id") == _text(context, "bot")
    return Quote(
        _text(message, "message_reference", "message_id"),
        _name(_get(replied, "author")),
        unescape(_text(replied, "content")) if ours else _words(replied, context),
        is_ours=ours,
        button=_text(replied, "components", 0, "components", 0, "custom_id") if ours else "",
        attachments=_attachments(replied),
    )


def _words(message: object, context: object) -> str:
    source = _get(message, "message_snapshots", 0, "message") or message
    users = {_text(user, "id"): _name(user) for user in _list(source, "mentions")}

    def readable(match: re.Match[str]) -> str:
        name = users.get(match[2]) or _text(context, "names", match[2])
        return "" if _is_us(match, context) else f"{match[1][0]}{name}{match[3]}" if name else match[0]

    return _CUSTOM_EMOJI.sub(r"\1", _MENTION.sub(readable, _text(source, "content"))).strip()


def _is_us(mention: re.Match[str], context: object) -> bool:
    return mention[1] != "#" and mention[2] in (_text(context, "bot"), _text(context, "our_role"))


def _attachments(message: object) -> tuple[Attachment, ...]:
    # A file's link expires, so its ref names the message, which gives a new link each time it is fetched.
    place = f"{_text(message, 'channel_id')}/{_text(message, 'id')}"
    files = [
        Attachment(_kind(file), _text(file, "filename"), _size(file), f"{place}/{_text(file, 'id')}")
        for file in files_of(message)
    ]
    stickers = [Attachment("sticker", _text(sticker, "name")) for sticker in _list(message, "sticker_items")]
    return (*files, *stickers, *([Attachment("poll")] if _get(message, "poll") else []))


def _kind(file: object) -> str:
    if _get(file, "waveform"):
        return "voice note"
    return _KINDS.get(_text(file, "content_type").partition("/")[0], "document")


def _size(file: object) -> int:
    size = _get(file, "size")
    return size if isinstance(size, int) else 0


def _person(user: object) -> Sender | None:
    if not _text(user, "id") or _get(user, "bot") or _get(user, "system"):
        return None
    return Sender(_text(user, "id"), _name(user))


def _name(user: object) -> str:
    return _text(user, "global_name") or _text(user, "username") or _text(user, "id")


def _get(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _text(value: object, *path: str | int) -> str:
    found = _get(value, *path)
    return found if isinstance(found, str) else ""


def _list(value: object, *path: str | int) -> list[Any]:
    found = _get(value, *path)
    return found if isinstance(found, list) else []
