"""Fetching a file that somebody sent."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from bot.chat.render.platform import Attachment, Rejected, TryLater
from bot.chat.render.update_fields import text_at
from bot.telegram.api import Api, Failure
from core.base.system import atomic_files

DOWNLOAD_LIMIT = 20 * 1024 * 1024
_SECONDS = 120
_TOO_BIG = "Telegram gives a bot no file over 20 MB."


async def download(api: Api, attachment: Attachment, to: Path) -> None:
    """`to` is either whole or not there."""
    if not attachment.ref:
        raise Rejected(f"This {attachment.kind} is not a file.")
    if attachment.size > DOWNLOAD_LIMIT:
        raise Rejected(_TOO_BIG)
    try:
        path = await _locate(api, attachment.ref)
        async with asyncio.timeout(_SECONDS):
            await _save(_from_disk(api, Path(path)) if path.startswith("/") else api.stream(path), to)
    except Failure as failure:
        raise TryLater(str(failure), failure.retry_after) from None
    except TimeoutError:
        raise TryLater(f"the file did not arrive in {_SECONDS} seconds") from None
    except OSError as error:
        raise TryLater(f"the file could not be saved: {error.strerror}") from None


async def _locate(api: Api, ref: str) -> str:
    try:
        path = text_at(await api.call("getFile", {"file_id": ref}), "file_path")
    except Failure as failure:
        if failure.status != 400:
            raise
        raise Rejected(_TOO_BIG if "too big" in str(failure) else str(failure)) from None
    if not path:
        raise Rejected("Telegram no longer has the file.")
    return path


async def _save(chunks: AsyncGenerator[bytes], to: Path) -> None:
    async with aclosing(chunks):
        with atomic_files.replacing(to) as file:
            async for chunk in chunks:
                if file.tell() + len(chunk) > DOWNLOAD_LIMIT:
                    raise Rejected(_TOO_BIG)
                file.write(chunk)


async def _from_disk(api: Api, path: Path) -> AsyncGenerator[bytes]:
    """A server in local mode names a path, in a folder named for the token. It may name no other file of ours."""
    if not (api.has_token(str(path.resolve())) and path.is_file()):
        raise Rejected("The Bot API server keeps its files in a folder that is not here: share it at the same path.")
    try:
        with path.open("rb") as file:
            while chunk := await asyncio.to_thread(file.read, 1024 * 1024):
                yield chunk
        return
    except OSError as error:
        reason = error.strerror
    # Raised out here so that it has no link to the error, which holds the path and so the token.
    raise Rejected(f"The Bot API server's copy of the file cannot be read: {reason}.")
