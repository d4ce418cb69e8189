"""Fetching a message's file."""

import asyncio
from pathlib import Path

from discord.http import Route

from bot.chat.render.platform import Attachment, Rejected, TryLater
from bot.discord.api import Api, Failure
from bot.discord.updates import files_of

DOWNLOAD_LIMIT = 25 * 1024 * 1024
_DOWNLOAD_SECONDS = 120
_GONE = "The file is no longer on Discord."


async def download(api: Api, attachment: Attachment, to: Path) -> None:
    try:
        content = await api.fetch_file(await _fresh_link(api, attachment.ref), _DOWNLOAD_SECONDS)
    except Failure as failure:
        raise (Rejected(_GONE) if failure.is_lasting else TryLater(str(failure), failure.retry_after)) from None
    await asyncio.to_thread(to.write_bytes, content)


async def _fresh_link(api: Api, ref: str) -> str:
    if ref.count("/") != 2:
        raise Rejected("That is not a file.")
    channel_id, message_id, file_id = ref.split("/")
    message = await api.call(Route("GET", "/channels/{channel_id}/messages/{id}", channel_id=channel_id, id=message_id))
    if not (file := next((file for file in files_of(message) if file["id"] == file_id), None)):
        raise Rejected(_GONE)
    if file["size"] > DOWNLOAD_LIMIT:
        raise Rejected(f"The file is over the limit of {DOWNLOAD_LIMIT >> 20} MB.")
    return str(file["url"])
