"""Reading raw updates. Any field may be missing or of another type: a stored update must never raise."""

import re
from typing import Any

from bot.chat.platform import Pressed, Said, Sender
from bot.telegram.entities import scrub

_ANONYMOUS_ADMIN = "1087968824"
# An animation also has `document`, and a venue `location`, so the order matters.
_ATTACHMENTS = {
    "voice": "voice note",
    "video_note": "video note",
    "live_photo": "photo",
    "photo": "photo",
    "animation": "animation",
    "video": "video",
    "audio": "audio file",
    "document": "file",
    "sticker": "sticker",
    "venue": "place",
    "location": "location",
    "contact": "contact",
    "poll": "poll",
    "checklist": "checklist",
    "dice": "dice",
    "story": "story",
    "paid_media": "paid media",
    "rich_message": "rich message",
}


def read_update(payload: object, username: str) -> Said | Pressed | None:
    if query := _get(payload, "callback_query"):
        return _read_press(query)
    if message := _get(payload, "edited_message"):
        said = _read_message(message, username, edited=True)
        return said if said and said.text else None  # a live location is edited every few seconds
    return _read_message(_get(payload, "message"), username, edited=False)


def _read_press(query: object) -> Pressed | None:
    message = _get(query, "message")
    chat, sender = _private_chat(message), _person(query)
    press_id, message_id, data = _text(query, "id"), _number(message, "message_id"), _text(query, "data")
    if not (chat and sender and press_id and message_id and data):
        return None
    return Pressed(chat, sender, press_id, message_id, data)


def _read_message(message: object, username: str, edited: bool) -> Said | None:
    chat, sender = _private_chat(message), _person(message)
    text = re.sub(rf"^(/\w+)@{re.escape(username)}\b", r"\1", _words(message), flags=re.IGNORECASE)
    attachment = next((name for key, name in _ATTACHMENTS.items() if _get(message, key) is not None), "")
    if not (chat and sender and (text or attachment)):
        return None
    replied = _get(message, "reply_to_message")
    # A message made through another bot's inline mode has that bot's words and buttons.
    ours = _get(replied, "from", "is_bot") is True
    return Said(
        chat,
        sender,
        text,
        edited=edited,
        forwarded=any(_get(message, key) is not None for key in ("forward_origin", "forward_date", "via_bot")),
        attachment=attachment,
        reply_to=_number(replied, "message_id"),
        quoted=_words(replied),
        quoted_button=_text(replied, "reply_markup", "inline_keyboard", 0, 0, "callback_data") if ours else "",
    )


def _private_chat(message: object) -> str:
    return _number(message, "chat", "id") if _get(message, "chat", "type") == "private" else ""


def _person(source: object) -> Sender | None:
    user = _get(source, "from")
    user_id = _number(user, "id")
    if user_id in ("", _ANONYMOUS_ADMIN) or _get(user, "is_bot"):
        return None
    name = f"{_text(user, 'first_name')} {_text(user, 'last_name')}".strip()
    return Sender(user_id, name or _text(user, "username") or user_id)


def _words(message: object) -> str:
    """The text or caption, with the address of each link written after its label."""
    key, entities_key = ("text", "entities") if _text(message, "text") else ("caption", "caption_entities")
    units = _text(message, key).encode("utf-16-le")
    for end, address in sorted(_hidden_links(_get(message, entities_key)), reverse=True):
        units = units[: end * 2] + f" ({address})".encode("utf-16-le") + units[end * 2 :]
    return units.decode("utf-16-le", "replace")


def _hidden_links(entities: object) -> list[tuple[int, str]]:
    return [
        (int(_number(entity, "offset") or 0) + int(_number(entity, "length") or 0), _text(entity, "url"))
        for entity in (entities if isinstance(entities, list) else [])
        if _get(entity, "type") == "text_link" and _text(entity, "url")
    ]


def _get(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _text(value: object, *path: str | int) -> str:
    found = _get(value, *path)
    return scrub(found) if isinstance(found, str) else ""


def _number(value: object, *path: str | int) -> str:
    found = _get(value, *path)
    return str(found) if type(found) is int else ""
