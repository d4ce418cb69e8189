"""Files, in both directions."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bot.chat.render.platform import Attachment, File, Rejected, TryLater
from bot.chat.render.rich_text import shorten
from bot.chat.render.update_fields import at, count_at, text_at
from bot.slack.api import Api, Failure, within
from core.base.system.network import proxy_for

SIZE_LIMIT = 50 * 1024 * 1024
_SECONDS = 120
_SHARING_WAITS = (0, 0.5, 1, 2)
_TOO_LARGE = f"The file is over the limit of {SIZE_LIMIT >> 20} MB."


async def download(api: Api, attachment: Attachment, to: Path) -> None:
    try:
        file = (await api.call("files.info", file=attachment.ref)).get("file")
        address = text_at(file, "url_private_download") or text_at(file, "url_private")
        if at(file, "is_external") or not _is_slacks(address, api.url):  # the request carries our token
            raise Rejected("The file is kept outside Slack.")
        if count_at(file, "size") > SIZE_LIMIT:
            raise Rejected(_TOO_LARGE)
        content = await within(_SECONDS, _fetch(api, address))
    except Failure as failure:
        if failure.is_lasting:
            raise Rejected("The file is no longer on Slack.") from None
        raise TryLater(str(failure), failure.retry_after) from None
    await asyncio.to_thread(to.write_bytes, content)


async def upload(api: Api, file: File, channel: str, thread: str, caption: list[dict[str, Any]]) -> str:
    """The id of its message. Slack makes that a moment later, and if it takes too long this is the file's id."""
    name = shorten(" ".join(file.name.split()) or "file", 200)
    content = await asyncio.to_thread(_read, file.path, name)
    offer = await api.call("files.getUploadURLExternal", filename=name, length=len(content))
    await api.post(offer["upload_url"], _SECONDS, data=content)
    shared = [{"id": offer["file_id"], "title": name}]
    await api.call(
        "files.completeUploadExternal", files=shared, channel_id=channel, thread_ts=thread, blocks=caption or ""
    )
    with suppress(Failure, TimeoutError):  # it has been sent, and must not be sent again
        async with asyncio.timeout(10):
            for wait in _SHARING_WAITS:
                await asyncio.sleep(wait)
                shares = at(await api.call("files.info", file=offer["file_id"]), "file", "shares")
                if ts := text_at(shares, "public", channel, 0, "ts") or text_at(shares, "private", channel, 0, "ts"):
                    return ts
    return str(offer["file_id"])


def _is_slacks(address: str, api_url: str) -> bool:
    parts, own = urlsplit(address), urlsplit(api_url)
    is_ours = (parts.scheme, parts.netloc) == (own.scheme, own.netloc)
    return is_ours or (parts.scheme == "https" and (parts.hostname or "").endswith((".slack.com", f".{own.hostname}")))


async def _fetch(api: Api, address: str) -> bytes:
    """Where it may not give the file, Slack leads on to its sign-in page."""
    headers, content = {"Authorization": f"Bearer {api.token}"}, bytearray()
    async with api.session.get(address, headers=headers, proxy=proxy_for(address), allow_redirects=False) as response:
        if response.status != 200:
            is_passing = response.status == 429 or response.status >= 500
            raise Failure(f"HTTP {response.status}", "" if is_passing else "file_not_found")
        async for piece in response.content.iter_any():
            content += piece
            if len(content) > SIZE_LIMIT:
                raise Rejected(_TOO_LARGE)
    return bytes(content)


def _read(path: Path, name: str) -> bytes:
    try:
        if not 0 < path.stat().st_size <= SIZE_LIMIT:
            raise Rejected(f"{name} is empty, or over the limit of {SIZE_LIMIT >> 20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise Rejected(f"{name} cannot be read ({error.strerror}).") from None
