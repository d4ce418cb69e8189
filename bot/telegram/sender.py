"""Sends, edits and new topics, and what their failures mean."""

import asyncio
from pathlib import PurePath
from typing import Any

from telegram import InputFile

from bot.chat.render.platform import ChatClosed, ChatMoved, File, Message, Rejected, TopicGone, TryLater, parent_of
from bot.chat.render.rich_text import shorten
from bot.telegram.api import Api, Failure
from bot.telegram.entities import to_entities
from bot.telegram.keyboard import inline_keyboard
from core.base.system.text import well_formed

UPLOAD_LIMIT = 50 * 1000 * 1000
_PHOTO_LIMIT = 10 * 1000 * 1000
_PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
_UPLOAD_SECONDS = 120

# Telegram gives all of these the status 400, so only its words tell them apart.
_TOPIC_GONE = ("thread not found", "topic_deleted", "topic_closed")
_CHAT_CLOSED = ("chat not found", "rights to send", "chat_write_forbidden", "chat_restricted", "chat was deactivated")
_NO_TOPICS = ("not a forum", "forum_missing", "forums_disabled", "not enough rights", "chat_admin_required")


def place(chat: str) -> dict[str, Any]:
    group, _, topic = chat.partition("/")
    return {"chat_id": group, "message_thread_id": topic or None}


async def send(api: Api, chat: str, message: Message) -> str:
    parameters = place(chat) | {"disable_notification": message.silent or None, "reply_markup": _markup(message)}
    try:
        if message.file:
            sent = await _upload(api, parameters | _caption(message), message.file)
        else:
            sent = await api.call("sendMessage", parameters | _text(message))
    except Failure as failure:
        raise _meaning(failure, chat) from None
    return str(sent["message_id"])


async def edit(api: Api, chat: str, message_id: str, message: Message) -> None:
    target = {"chat_id": parent_of(chat), "message_id": message_id, "reply_markup": inline_keyboard(message.buttons)}
    try:
        if message.file or not await _edit_text(api, target | _text(message)):
            await api.call("editMessageCaption", target | _caption(message))
    except Failure as failure:
        if not _says(failure, "message is not modified"):
            raise _meaning(failure, chat) from None


async def delete(api: Api, chat: str, message_id: str) -> None:
    try:
        await api.call("deleteMessage", {"chat_id": parent_of(chat), "message_id": message_id})
    except Failure as failure:
        raise _meaning(failure, chat) from None


async def open_topic(api: Api, chat: str, title: str) -> str | None:
    if not _is_group(chat) or chat != parent_of(chat):
        return None
    name = shorten(" ".join(title.split()), 128) or "…"
    try:
        topic = await api.call("createForumTopic", {"chat_id": chat, "name": name})
    except Failure as failure:
        if _says(failure, *_NO_TOPICS):
            return None
        raise _meaning(failure, chat) from None
    return f"{chat}/{topic['message_thread_id']}"


async def _edit_text(api: Api, parameters: dict[str, Any]) -> bool:
    """False for a message with a file, which whoever edits it need not know about."""
    try:
        await api.call("editMessageText", parameters)
    except Failure as failure:
        if not _says(failure, "no text in the message"):
            raise
        return False
    return True


async def _upload(api: Api, parameters: dict[str, Any], file: File) -> Any:
    content = await asyncio.to_thread(_read, file)
    upload = InputFile(content, filename=well_formed(file.name))
    if better := _better_way(file, upload, len(content)):
        try:
            return await api.call(better[0], parameters | better[1], _UPLOAD_SECONDS)
        except Failure as failure:
            # It is too tall or wide, or no image, or the chat allows no such thing. Any other 400 will come again.
            if failure.status not in (400, 413):
                raise
    return await api.call("sendDocument", parameters | {"document": upload}, _UPLOAD_SECONDS)


def _better_way(file: File, upload: InputFile, size: int) -> tuple[str, dict[str, Any]] | None:
    """A method that shows it as more than a document, and its parameters."""
    if file.voice_seconds:
        return "sendVoice", {"voice": upload, "duration": file.voice_seconds}
    if PurePath(file.name).suffix.lower() in _PHOTO_SUFFIXES and size <= _PHOTO_LIMIT:
        return "sendPhoto", {"photo": upload}
    return None


def _read(file: File) -> bytes:
    try:
        if not 0 < file.path.stat().st_size <= UPLOAD_LIMIT:
            raise Rejected(f"Telegram takes no file that is empty or over 50 MB, as {file.name} is.")
        return file.path.read_bytes()
    except OSError as error:
        raise Rejected(f"{file.name} cannot be read: {error.strerror}.") from None


def _markup(message: Message) -> dict[str, Any] | None:
    return inline_keyboard(message.buttons) if message.buttons else None


def _text(message: Message) -> dict[str, Any]:
    return {
        "text": well_formed(message.body.text),
        "entities": to_entities(message.body) or None,
        "link_preview_options": {"is_disabled": True},
    }


def _caption(message: Message) -> dict[str, Any]:
    return {"caption": well_formed(message.body.text) or None, "caption_entities": to_entities(message.body) or None}


def _is_group(chat: str) -> bool:
    return chat.startswith("-")


def _says(failure: Failure, *phrases: str) -> bool:
    return failure.status == 400 and any(phrase in str(failure).lower() for phrase in phrases)


def _meaning(failure: Failure, chat: str) -> Exception:
    reason = str(failure)
    if failure.moved_to:
        return ChatMoved(failure.moved_to)
    if _says(failure, *_TOPIC_GONE):
        # When General is closed, there is no chat around it to turn to.
        return ChatClosed(reason) if chat == parent_of(chat) else TopicGone(reason)
    if _says(failure, "rights to send documents", "rights to send photos"):
        return Rejected(reason)
    if failure.status == 403 or _says(failure, *_CHAT_CLOSED):
        return ChatClosed(reason)
    if failure.status in (400, 413):
        return Rejected(reason)
    # A revoked token is here too: the message is sound, and goes out once there is a new one.
    return TryLater(reason, failure.retry_after)
