"""Reading stored updates. Any field may be missing or of another type: a stored update must never raise."""

import re
from typing import Any

from bot.chat.render.platform import Attachment, Pressed, Quote, Said, Sender
from bot.chat.render.update_fields import at, list_at, text_at
from bot.discord.discord_markdown import unescape

COMMAND, PRESS, COMPLETION = 2, 3, 4
_ORDINARY, _REPLY = 0, 19
THREADS = (10, 11, 12)
_MENTION = re.compile(r"<(@!?|@&|#)([0-9]+)>( ?)")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)[0-9]+>")
_KINDS = {"image": "photo", "video": "video", "audio": "audio file"}


def read_update(payload: object) -> Said | Pressed | None:
    kind, chat, event = text_at(payload, "kind"), text_at(payload, "chat"), at(payload, "event")
    if chat and kind == "interaction":
        return _read_interaction(chat, event)
    if chat and kind in ("message", "edit") and is_from_person(event):
        return _read_message(chat, event, payload)
    return None


def is_from_person(message: object) -> bool:
    is_written = at(message, "type") in (_ORDINARY, _REPLY) and not at(message, "webhook_id")
    return is_written and _person(at(message, "author")) is not None


def sender_of_interaction(interaction: object) -> Sender | None:
    return _person(at(interaction, "member", "user") or at(interaction, "user"))


def chat_of_interaction(interaction: object) -> str:
    if not at(interaction, "guild_id"):
        return text_at(interaction, "user", "id")
    is_thread = at(interaction, "channel", "type") in THREADS
    parent = f"{text_at(interaction, 'channel', 'parent_id')}/" if is_thread else ""
    return f"#{parent}{text_at(interaction, 'channel', 'id') or text_at(interaction, 'channel_id')}"


def argument_of(interaction: object) -> str:
    return text_at(interaction, "data", "options", 0, "value")


def files_of(message: object) -> list[Any]:
    return list_at(message, "attachments") + list_at(message, "message_snapshots", 0, "message", "attachments")


def _read_interaction(chat: str, interaction: object) -> Said | Pressed | None:
    if not (sender := sender_of_interaction(interaction)):
        return None
    interaction_id, token = text_at(interaction, "id"), text_at(interaction, "token")
    if at(interaction, "type") == PRESS and (data := text_at(interaction, "data", "custom_id")):
        return Pressed(chat, sender, f"press:{interaction_id}:{token}", text_at(interaction, "message", "id"), data)
    if at(interaction, "type") == COMMAND and (name := text_at(interaction, "data", "name")):
        text = f"/{name} {argument_of(interaction)}".strip()
        return Said(chat, sender, interaction_id, text, receipt=f"command:{interaction_id}:{token}")
    return None


def _read_message(chat: str, message: object, context: object) -> Said | None:
    sender, text, attachments = _person(at(message, "author")), _words(message, context), _attachments(message)
    mentions_us = any(_is_us(match, context) for match in _MENTION.finditer(text_at(message, "content")))
    if not (sender and (text or attachments or mentions_us)):
        return None
    return Said(
        chat,
        sender,
        text_at(message, "id"),
        text,
        mentions_us=mentions_us,
        edited=at(context, "kind") == "edit",
        forwarded=bool(list_at(message, "message_snapshots")),
        attachments=attachments,
        quote=_quote(message, context) if at(message, "type") == _REPLY else None,
    )


def _quote(message: object, context: object) -> Quote:
    replied = at(message, "referenced_message")
    ours = text_at(replied, "author", "id") == text_at(context, "bot")
    return Quote(
        text_at(message, "message_reference", "message_id"),
        _name(at(replied, "author")),
        unescape(text_at(replied, "content")) if ours else _words(replied, context),
        is_ours=ours,
        button=text_at(replied, "components", 0, "components", 0, "custom_id") if ours else "",
        attachments=_attachments(replied),
    )


def _words(message: object, context: object) -> str:
    source = at(message, "message_snapshots", 0, "message") or message
    users = {text_at(user, "id"): _name(user) for user in list_at(source, "mentions")}

    def readable(match: re.Match[str]) -> str:
        name = users.get(match[2]) or text_at(context, "names", match[2])
        return "" if _is_us(match, context) else f"{match[1][0]}{name}{match[3]}" if name else match[0]

    return _CUSTOM_EMOJI.sub(r"\1", _MENTION.sub(readable, text_at(source, "content"))).strip()


def _is_us(mention: re.Match[str], context: object) -> bool:
    return mention[1] != "#" and mention[2] in (text_at(context, "bot"), text_at(context, "our_role"))


def _attachments(message: object) -> tuple[Attachment, ...]:
    # A file's link expires, so its ref names the message, which gives a new link each time it is fetched.
    place = f"{text_at(message, 'channel_id')}/{text_at(message, 'id')}"
    files = [
        Attachment(_kind(file), text_at(file, "filename"), _size(file), f"{place}/{text_at(file, 'id')}")
        for file in files_of(message)
    ]
    stickers = [Attachment("sticker", text_at(sticker, "name")) for sticker in list_at(message, "sticker_items")]
    return (*files, *stickers, *([Attachment("poll")] if at(message, "poll") else []))


def _kind(file: object) -> str:
    if at(file, "waveform"):
        return "voice note"
    return _KINDS.get(text_at(file, "content_type").partition("/")[0], "document")


def _size(file: object) -> int:
    size = at(file, "size")
    return size if isinstance(size, int) else 0


def _person(user: object) -> Sender | None:
    if not text_at(user, "id") or at(user, "bot") or at(user, "system"):
        return None
    return Sender(text_at(user, "id"), _name(user))


def _name(user: object) -> str:
    return text_at(user, "global_name") or text_at(user, "username") or text_at(user, "id")
