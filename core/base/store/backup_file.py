"""The backup file: a zip with a manifest, each table as COPY's text, and files of the state folder."""

import os
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from pydantic import TypeAdapter, ValidationError

from core.base.system import atomic_files
from core.base.system.refusal import Refusal

FORMAT = 1
MANIFEST = "pocketcrew.json"
LARGEST_MANIFEST = 20 * 10**6
TABLES, STATE = "tables", "state"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Dumped:
    columns: list[str]
    rows: int


@dataclass
class Manifest:
    format: int
    made: datetime
    home: str
    secrets: bool
    whole: bool = False
    """Otherwise it has the database alone, and restoring it leaves the state folder's files as they are."""
    migrations: list[str] = field(default_factory=list)
    tables: dict[str, Dumped] = field(default_factory=dict)
    sequences: dict[str, int] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    checkouts: dict[int, list[str]] = field(default_factory=dict)
    """Whose checkouts each issue had: "builder", "reviewer"."""
    left_out: list[str] = field(default_factory=list)
    """What to set again, for a person to read."""
    members: int = 0


_MANIFEST = TypeAdapter(Manifest)


class Writer:
    def __init__(self, file: zipfile.ZipFile, manifest: Manifest) -> None:
        self._zip, self.manifest = file, manifest

    def member(self, name: str) -> IO[bytes]:
        return self._zip.open(name, "w", force_zip64=True)

    def add_bytes(self, name: str, content: bytes) -> None:
        self._zip.writestr(f"{STATE}/{name}", content)

    def add_file(self, path: Path, name: str) -> None:
        """One that has just gone is passed over."""
        with suppress(FileNotFoundError), path.open("rb") as file, self.member(f"{STATE}/{name}") as member:
            shutil.copyfileobj(file, member)

    def add_folder(self, folder: Path, name: str, wanted: Callable[[Path], bool] = lambda _: True) -> None:
        """Links and sockets are left out. Git writes an object before the ref that names it, so objects go last."""
        with suppress(FileNotFoundError):
            paths = sorted(filter(wanted, folder.iterdir()), key=lambda path: (path.name == "objects", path.name))
            self._zip.mkdir(f"{STATE}/{name}")
            for path in (path for path in paths if not path.is_symlink()):
                if path.is_dir():
                    self.add_folder(path, f"{name}/{_escaped(path.name)}", wanted)
                elif path.is_file():
                    self.add_file(path, f"{name}/{_escaped(path.name)}")


@contextmanager
def writing(path: Path, home: Path, *, secrets: bool) -> Iterator[Writer]:
    """The file appears whole or not at all, and only its owner can read it."""
    manifest = Manifest(FORMAT, datetime.now().astimezone(), str(home), secrets)
    try:
        with atomic_files.replacing(path, atomic_files.PRIVATE) as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as zipped:
                yield Writer(zipped, manifest)
                manifest.members = len(zipped.infolist())
                zipped.writestr(MANIFEST, _MANIFEST.dump_json(manifest, indent=1))
            file.flush()
            os.fsync(file.fileno())
    except ConnectionError:
        raise
    except OSError as error:
        raise Refusal(f"The backup {path} could not be written: {_cause(error, path)}.") from None


def unpack(path: Path, into: Path) -> Manifest:
    """Check all of it, leaving `tables` and `state` in that folder."""
    try:
        with zipfile.ZipFile(path) as zipped:
            manifest = _manifest_of(zipped, path)
            members = [each for each in zipped.infolist() if each.filename != MANIFEST]
            if len(members) != manifest.members:
                raise damaged(path, "a part is missing or has been added")
            if (size := sum(each.file_size for each in members)) > shutil.disk_usage(into).free:
                raise Refusal(f"{path} unpacks to {size / 10**9:,.1f} GB, for which {into.parent} has no room.")
            for member in members:
                _extract(zipped, member, into / _place_of(member, path))
            return manifest
    except (FileExistsError, NotADirectoryError):
        raise damaged(path, "it has two parts of one name") from None
    except OSError as error:
        raise Refusal(f"{path} could not be unpacked: {_cause(error, path)}.") from None
    except _UNREADABLE:
        raise damaged(path, "it is cut short, corrupt or some other kind of file") from None


def damaged(path: Path, cause: str) -> Refusal:
    return Refusal(f"{path} is not a whole pocketcrew backup ({cause}). Nothing was changed.")


def too_new(path: Path) -> Refusal:
    return Refusal(f"{path} was made by a newer pocketcrew: update pocketcrew. Nothing was changed.")


def _manifest_of(zipped: zipfile.ZipFile, path: Path) -> Manifest:
    if MANIFEST not in zipped.namelist() or zipped.getinfo(MANIFEST).file_size > LARGEST_MANIFEST:
        raise damaged(path, f"it has no {MANIFEST}")
    try:
        given = TypeAdapter(dict[str, Any]).validate_json(zipped.read(MANIFEST))
        if isinstance(given.get("format"), int) and given["format"] > FORMAT:
            raise too_new(path)
        return _MANIFEST.validate_python(given)
    except ValidationError:
        raise damaged(path, f"its {MANIFEST} cannot be read") from None


def _place_of(member: zipfile.ZipInfo, path: Path) -> Path:
    parts = unquote(member.filename, errors="surrogateescape").removesuffix("/").split("/")
    if parts[0] not in (TABLES, STATE) or {"", ".", ".."} & set(parts) or stat.S_ISLNK(member.external_attr >> 16):
        raise damaged(path, f"{member.filename[:80]!r} does not belong in one")
    return Path(*parts)


def _extract(zipped: zipfile.ZipFile, member: zipfile.ZipInfo, to: Path) -> None:
    (to if member.is_dir() else to.parent).mkdir(mode=0o700, parents=True, exist_ok=True)
    if not member.is_dir():
        with zipped.open(member) as source, to.open("xb") as file:
            shutil.copyfileobj(source, file)


def _escaped(name: str) -> str:
    """A zip's names are UTF-8, and a file's need not be."""
    return "".join(f"%{ord(each) & 0xFF:02x}" if each == "%" or "\udc80" <= each <= "\udcff" else each for each in name)


def _cause(error: OSError, path: Path) -> str:
    is_about_another = error.filename and Path(error.filename) != path and ".pocketcrew-" not in str(error.filename)
    return (error.strerror or str(error)).lower() + (f" ({error.filename})" if is_about_another else "")
