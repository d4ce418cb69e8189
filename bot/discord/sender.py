"""Messages and threads going out."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import discord
from discord.http import Route

from bot.chat.render.platform import Button, ChatClosed, File, Message, Rejected, TopicGone, TryLater
from bot.chat.render.rich_text import plain, shorten, utf16_length
from bot.discord.api import Api, Failure
from bot.discord.channels import is_thread
from bot.discord.discord_markdown import TEXT_LIMIT, render

UPLOAD_LIMIT = 10 * 1024 * 1024
NO_MENTIONS = discord.AllowedMentions.none().to_dict()
NO_PREVIEWS = discord.MessageFlags(suppress_embeds=True).value
_SILENT = discord.MessageFlags(suppress_notifications=True).value
_UPLOAD_SECONDS = 120
_ROW = 5
_WEEK_IN_MINUTES = 10080

# Discord's error codes.
_UNKNOWN_CHANNEL, _DMS_TOO_FAST, _ARCHIVED, _HAS_THREAD, _LOCKED = 10003, 40003, 50083, 160004, 160005
_NOT_TEXT_CHANNEL, _UNKNOWN_USER, _INVALID_RECIPIENT = 50008, 10013, 50033
_NO_THREAD_HERE = (50013, 50024, 160006, 160007)


async def send(api: Api, channel_id: str, message: Message, key: str) -> str:
    body = _body(message) | {"flags": NO_PREVIEWS | (_SILENT if message.silent else 0)}
    if key:
        body |= {"nonce": hashlib.sha256(f"{channel_id}:{key}".encode()).hexdigest()[:25], "enforce_nonce": True}
    route = Route("POST", "/channels/{channel_id}/messages", channel_id=channel_id)
    sent = await (_upload(api, route, body, message.file) if message.file else api.call(route, json=body))
    return str(sent["id"])


async def edit(api: Api, channel_id: str, message_id: str, message: Message) -> None:
    route = Route("PATCH", "/channels/{channel_id}/messages/{id}", channel_id=channel_id, id=message_id)
    try:
        await api.call(route, json=_body(message))
    except Failure as failure:
        if failure.code != _ARCHIVED:
            raise
        # A send revives an archived thread by itself, and an edit does not.
        await api.call(Route("PATCH", "/channels/{channel_id}", channel_id=channel_id), json={"archived": False})
        await api.call(route, json=_body(message))


async def open_thread(api: Api, channel_id: str, title: str, message_id: str) -> str | None:
    route = Route("POST", "/channels/{channel_id}/messages/{id}/threads", channel_id=channel_id, id=message_id)
    body = {"name": shorten(" ".join(title.split()) or "…", 100), "auto_archive_duration": _WEEK_IN_MINUTES}
    try:
        return str((await api.call(route, json=body))["id"])
    except Failure as failure:
        if failure.code == _HAS_THREAD:
            return message_id  # a thread has the id of the message that it hangs from
        if failure.code in _NO_THREAD_HERE:
            return None
        raise


def meaning(failure: Failure, chat: str) -> Exception:
    reason = str(failure)
    if not failure.is_lasting or failure.code == _DMS_TOO_FAST:
        return TryLater(reason, failure.retry_after)
    if is_thread(chat) and failure.code in (_UNKNOWN_CHANNEL, _ARCHIVED, _LOCKED):
        return TopicGone(reason)
    if failure.status == 403 or failure.code in (
        _UNKNOWN_CHANNEL,
        _NOT_TEXT_CHANNEL,
        _UNKNOWN_USER,
        _INVALID_RECIPIENT,
    ):
        return ChatClosed(reason)
    return Rejected(reason)


def _body(message: Message) -> dict[str, Any]:
    content = render(message.body)
    if utf16_length(content) > TEXT_LIMIT:  # a caption is not split, and fits once it has no styles
        content = render(plain(message.body.text))
    return {"content": content, "components": _rows(message.buttons), "allowed_mentions": NO_MENTIONS}


def _rows(buttons: Sequence[Button]) -> list[dict[str, Any]]:
    drawn = [
        {
            "type": discord.ComponentType.button.value,
            "style": (discord.ButtonStyle.secondary if index else discord.ButtonStyle.primary).value,
            "label": shorten(button.label.strip() or "…", 80),
            "custom_id": button.data,
        }
        for index, button in enumerate(buttons)
        if not button.opens_app
    ]
    row = discord.ComponentType.action_row.value
    return [{"type": row, "components": drawn[start : start + _ROW]} for start in range(0, len(drawn), _ROW)]


async def _upload(api: Api, route: Route, body: dict[str, Any], file: File) -> Any:
    name = shorten(" ".join(file.name.replace('"', "'").split()) or "file", 200)
    upload = _open(file.path, name)
    form = [
        {"name": "payload_json", "value": json.dumps(body | {"attachments": [{"id": 0, "filename": name}]})},
        {"name": "files[0]", "value": upload.fp, "filename": name, "content_type": "application/octet-stream"},
    ]
    try:
        return await api.call(route, _UPLOAD_SECONDS, files=[upload], form=form)
    finally:
        upload.close()


def _open(path: Path, name: str) -> discord.File:
    try:
        if path.stat().st_size > UPLOAD_LIMIT:
            raise Rejected(f"{name} is over Discord's limit of {UPLOAD_LIMIT >> 20} MB.")
        return discord.File(path, name)
    except OSError as error:
        raise Rejected(f"{name} cannot be read ({error.strerror}).") from None
