"""Sent files, across machines. The main machine has them all, and a worker fetches each when a text names it."""

import asyncio
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from core.base.jobs import errands
from core.base.store.database import fetch
from core.base.system import worker_home
from core.base.system.refusal import Refusal
from core.team.workspace import attachment_files

MOST_FETCHED = 50


async def localised(home: Path, workspace_id: int, text: str) -> str:
    """`text`, with each path of a sent file as it is on this machine, where that file then is."""
    folder = f"/files/{workspace_id}/"
    if not (names := re.findall(rf"{folder}([0-9a-f]{{8}}/[\w.+-]*[\w+-])", text)):
        return text
    homes = {row[0] for row in await fetch("SELECT home FROM worker WHERE home <> ''")}
    if worker_home.worker_of(home):
        homes.add(await errands.ask("home"))
        for name in list(dict.fromkeys(names))[:MOST_FETCHED]:
            await _fetch(home, workspace_id, name)
    if not homes:
        return text
    known = "|".join(re.escape(each + folder) for each in sorted({*homes, str(home)}, key=len, reverse=True))
    return re.sub(known, lambda _: f"{home}{folder}", text)


async def handed_in(home: Path, workspace_id: int, paths: list[Path]) -> list[Path]:
    """Their paths on the main machine, which rows hold."""
    if not worker_home.worker_of(home):
        return paths
    return [
        Path(await errands.ask("keep", sending=path, workspace=workspace_id, file=attachment_files.name_of(path)))
        for path in paths
    ]


async def send(home: Path, into: Path, workspace: int, file: str) -> None:
    """On the main machine."""
    await asyncio.to_thread(shutil.copyfile, attachment_files.named(home, workspace, file), into)


async def keep(home: Path, sent: Path, workspace: int, file: str) -> str:
    """Likewise."""
    path = attachment_files.new_path(home, workspace, Path(file).name)
    await asyncio.to_thread(shutil.copyfile, sent, path)
    return str(path)


async def _fetch(home: Path, workspace_id: int, name: str) -> None:
    if (path := attachment_files.folder_of(home, workspace_id) / name).exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as scratch, suppress(Refusal):  # a text may name what never was
        await errands.ask("file", into=(draft := Path(scratch, "file")), workspace=workspace_id, file=name)
        draft.replace(path)
