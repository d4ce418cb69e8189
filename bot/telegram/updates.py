"""Raw updates as what people said and pressed."""

import re

from bot.chat.render.platform import Moved, Pressed, Quote, Said, Sender, Update
from bot.chat.render.rich_text import utf16_length
from bot.chat.render.update_fields import at, id_at, text_at
from bot.telegram.attachments import read_attachments
from bot.telegram.message_text import Identity, read_words

# Who seems to write for an anonymous admin, for a person posting as a channel, and for a linked channel.
_STAND_INS = ("1087968824", "136817688", "777000")
_ADDRESSED_COMMAND = re.compile(r"(/\w+)@(\w+)", re.ASCII)
# Telegram Desktop cuts a paste at the best break past half of the 4,096 limit, and then trims the part.
_SHORTEST_CUT = 2000


def read_update(payload: object, us: Identity) -> Update | None:
    if query := at(payload, "callback_query"):
        return _read_press(query)
    if message := at(payload, "edited_message"):
        said = _read_message(message, us, edited=True)
        return said if said and said.text else None  # a live location is edited every few seconds
    message = at(payload, "message")
    if (to := id_at(message, "migrate_to_chat_id")) and (chat := _address(message)):
        return Moved(chat, to)
    return _read_message(message, us, edited=False)


def private_topic(payload: object) -> tuple[str, str]:
    """A private chat, and the topic in which its person has just written. Either may be empty."""
    message = at(payload, "message")
    if at(message, "chat", "type") != "private":
        return "", ""
    return id_at(message, "chat", "id"), id_at(message, "message_thread_id") if at(message, "is_topic_message") else ""


def _read_press(query: object) -> Pressed | None:
    message = at(query, "message")
    chat, sender = _address(message), _person(query)
    receipt, message_id, data = text_at(query, "id"), id_at(message, "message_id"), text_at(query, "data")
    if not (chat and sender and receipt and message_id and data):
        return None
    return Pressed(chat, sender, receipt, message_id, data)


def _read_message(message: object, us: Identity, edited: bool) -> Said | None:
    chat, sender, message_id = _address(message), _person(message), id_at(message, "message_id")
    # A message made through another bot's inline mode has that bot's words.
    forwarded = any(at(message, key) is not None for key in ("forward_origin", "forward_date", "via_bot"))
    text, mentions_us = read_words(message, None if forwarded else us)
    if not forwarded and (command := _ADDRESSED_COMMAND.match(text)):
        if command[2].lower() != us.username.lower():
            return None
        text, mentions_us = command[1] + text[command.end() :], True
    attachments = read_attachments(message)
    if not (chat and sender and message_id and (text or attachments or mentions_us)):
        return None
    return Said(
        chat,
        sender,
        message_id,
        text,
        mentions_us=mentions_us,
        edited=edited,
        forwarded=forwarded,
        attachments=attachments,
        album=text_at(message, "media_group_id"),
        may_continue=not edited and utf16_length(text_at(message, "text")) >= _SHORTEST_CUT,
        quote=_quote(message, us) or _quote_from_elsewhere(message),
    )


def _quote(message: object, us: Identity) -> Quote | None:
    replied = at(message, "reply_to_message")
    # In a topic, whatever replies to nothing is given as a reply to the topic's creation.
    if not (message_id := id_at(replied, "message_id")) or at(replied, "forum_topic_created") is not None:
        return None
    is_ours = id_at(replied, "from", "id") == us.id
    return Quote(
        message_id,
        sender=text_at(replied, "sender_chat", "title") or _name(at(replied, "from")),
        text=read_words(replied, as_typed=is_ours)[0],
        is_ours=is_ours,
        button=text_at(replied, "reply_markup", "inline_keyboard", 0, 0, "callback_data") if is_ours else "",
        attachments=read_attachments(replied),
        excerpt=text_at(message, "quote", "text"),
    )


def _quote_from_elsewhere(message: object) -> Quote | None:
    """It has no id: that of another chat's message could be taken for one of this chat's."""
    replied = at(message, "external_reply")
    text, attachments = text_at(message, "quote", "text"), read_attachments(replied)
    if not (replied and (text or attachments)):
        return None
    return Quote("", _name(at(replied, "origin", "sender_user")), text, attachments=attachments)


def _address(message: object) -> str:
    kind, chat = at(message, "chat", "type"), id_at(message, "chat", "id")
    if not chat or kind not in ("private", "group", "supergroup"):
        return ""
    # A mere chain of replies has a thread id too.
    topic = id_at(message, "message_thread_id") if kind == "supergroup" and at(message, "is_topic_message") else ""
    return f"{chat}/{topic}" if topic else chat


def _person(source: object) -> Sender | None:
    user = at(source, "from")
    user_id = id_at(user, "id")
    if not user_id or user_id in _STAND_INS or at(user, "is_bot") or at(source, "sender_chat") is not None:
        return None
    return Sender(user_id, _name(user))


def _name(user: object) -> str:
    name = f"{text_at(user, 'first_name')} {text_at(user, 'last_name')}".strip()
    return name or text_at(user, "username") or id_at(user, "id")
