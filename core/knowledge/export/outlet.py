"""Writes files into a folder of the user's. A file that we did not write, or that was edited since, is left alone."""

import asyncio
import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from piccolo.columns import Text

from core.base.store.database import fetch
from core.base.store.rows import Row, link
from core.base.system import atomic_files
from core.team.workspace.workspaces import Workspace

ABSENT, FOREIGN = "absent", "foreign"


class ExportedFile(Row):
    workspace = link(Workspace)
    folder = Text()
    purpose = Text()
    path = Text()
    digest = Text()
    earlier = Text()
    """The row is written before the file, so after a kill the file may still be this one."""
    stamp = Text()
    """The version of what it shows, once it has been written."""

    rules = ("CREATE UNIQUE INDEX exported_file_path ON exported_file (workspace, md5(folder), purpose, path)",)


HERE = "workspace = $1 AND md5(folder) = md5($2) AND purpose = $3"
PUT = """
    INSERT INTO exported_file (workspace, folder, purpose, path, digest, earlier, stamp)
    SELECT $1, $2, $3, * FROM unnest($4::text[], $5::text[], $6::text[], $7::text[])
    ON CONFLICT (workspace, md5(folder), purpose, path)
    DO UPDATE SET (digest, earlier, stamp) = (EXCLUDED.digest, EXCLUDED.earlier, EXCLUDED.stamp)"""


@dataclass
class Outlet:
    workspace: int
    folder: Path
    purpose: str
    written: int = 0
    left_alone: list[str] = field(default_factory=list)

    async def stamps(self) -> dict[str, str]:
        rows = await fetch(f"SELECT path, stamp FROM exported_file WHERE {HERE}", *self._here)
        return {row["path"]: row["stamp"] for row in rows}

    async def write(self, texts: Mapping[str, str], stamps: Mapping[str, str] = {}) -> None:
        found = await self._as_we_left_them(texts)
        self.left_alone += [path for path in texts if path not in found]
        digests = [digest(texts[path].encode()) for path in found]
        await fetch(PUT, *self._here, list(found), digests, list(found.values()), [""] * len(found))
        differing = [path for path, new in zip(found, digests, strict=True) if new != found[path]]
        await asyncio.to_thread(self._put, {path: texts[path] for path in differing})
        await fetch(PUT, *self._here, list(found), digests, digests, [stamps.get(path, "") for path in found])
        self.written += len(differing)

    async def remove(self, paths: Collection[str]) -> None:
        ours = [path for path, found in (await self._as_we_left_them(paths)).items() if found != ABSENT]
        await asyncio.to_thread(self._delete, ours)
        await fetch(f"DELETE FROM exported_file WHERE {HERE} AND path = ANY($4)", *self._here, list(paths))

    @property
    def _here(self) -> tuple[int, str, str]:
        return self.workspace, str(self.folder), self.purpose

    async def _as_we_left_them(self, paths: Collection[str]) -> dict[str, str]:
        """The present digest of each that is absent or ours."""
        sql = f"SELECT path, digest, earlier FROM exported_file WHERE {HERE} AND path = ANY($4)"
        ours = {row[0]: row[1:] for row in await fetch(sql, *self._here, list(paths))}
        found = await asyncio.to_thread(lambda: {path: self._look_at(self.folder / path) for path in paths})
        return {path: seen for path, seen in found.items() if seen in (ABSENT, *ours.get(path, ()))}

    def _look_at(self, file: Path) -> str:
        """A link, whether it is the file or a folder on the way, could lead out of the folder."""
        try:
            if file.resolve() != file or not file.is_relative_to(self.folder):
                return FOREIGN
            file.stat()
            return digest(file.read_bytes()) if file.is_file() else FOREIGN
        except FileNotFoundError:
            return ABSENT
        except (OSError, RuntimeError):
            return FOREIGN

    def _put(self, texts: dict[str, str]) -> None:
        for path, text in texts.items():
            _replace(self.folder / path, text)

    def _delete(self, paths: list[str]) -> None:
        for path in paths:
            (self.folder / path).unlink(missing_ok=True)
            with suppress(OSError):
                for parent in Path(path).parents[:-1]:
                    (self.folder / parent).rmdir()


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


async def every_digest(workspace_id: int) -> set[str]:
    return {row[0] for row in await fetch("SELECT digest FROM exported_file WHERE workspace = $1", workspace_id)}


def _replace(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    atomic_files.write(file, text)
