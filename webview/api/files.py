"""Files in and out. What comes out is a download, and only a picture has a type of its own."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import anyio
from litestar import Router, get
from litestar.params import FromPath, FromQuery
from litestar.response import File

from core.base.system.refusal import Refusal
from core.team.workspace import attachment_files
from webview.access.visit import Visit
from webview.api.shapes import post

AS_A_DOWNLOAD = {"Content-Security-Policy": "default-src 'none'; sandbox", "Cache-Control": "private, max-age=86400"}


@dataclass(frozen=True)
class Stored:
    name: str
    """To give among the attachments of a message or a comment."""


@post(request_max_body_size=attachment_files.LARGEST_SENT)
async def upload(request: Visit, name: FromQuery[str]) -> Stored:
    """The body is the file, of at most 50 MB."""
    await request.require("member")
    path = attachment_files.new_path(request.settings.home, request.workspace.id, name)
    try:
        await receive(request, path)
    except BaseException:
        shutil.rmtree(path.parent)
        raise
    return Stored(attachment_files.name_of(path))


@get("/{folder:str}/{name:str}", opt={"as_it_is": True})
async def download(request: Visit, folder: FromPath[str], name: FromPath[str]) -> File:
    path = attachment_files.named(request.settings.home, request.workspace.id, f"{folder}/{name}")
    kind = attachment_files.picture_type(name) or "application/octet-stream"
    return File(path, filename=name, media_type=kind, headers=AS_A_DOWNLOAD)


async def receive(request: Visit, path: Path) -> None:
    async with await anyio.open_file(path, "wb") as file:
        async for chunk in request.stream():
            await file.write(chunk)
        if not await file.tell():
            raise Refusal("That file is empty.")


def attached(request: Visit, names: Sequence[str]) -> list[Path]:
    attachment_files.require_few_enough(len(names))
    return [attachment_files.named(request.settings.home, request.workspace.id, name) for name in names]


router = Router("/files", route_handlers=[upload, download], tags=["files"])
