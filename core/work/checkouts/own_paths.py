"""Makes a copy of what a set-up made point to its new checkout.

Scripts, editable installs and links hold their checkout's path. Left so, a check would test another checkout's code.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from core.work.checkouts import package_caches

PART = 2**22
_NOT_LOOKED_AT = (*package_caches.KEPT, ".npm/_logs")


def of(home: Path, checkout: Path) -> str:
    """The part that differs between checkouts. No program would quote or escape it, whatever it does to the rest."""
    return f"/{checkout.parent.relative_to(home)}/"


def set_apart(copy: Path, apart: Path, own_path: str) -> str:
    """Move the files that hold `own_path` from `copy`, which has tree/ and home/. Returns any obstacle."""
    try:
        (apart / "tree").mkdir(parents=True)
        (apart / "home").mkdir()
        for file in list(_files(copy)):
            if obstacle := _set_apart_if_bound(copy, file, apart, own_path):
                return obstacle
    except (OSError, RecursionError) as error:
        return f"what it made could not be read ({error})"
    return ""


def rewrite(apart: Path, into: Path, old: str, new: str) -> None:
    (into / "tree").mkdir(parents=True)
    (into / "home").mkdir()
    for file in _files(apart):
        spot = into / file.relative_to(apart)
        spot.parent.mkdir(parents=True, exist_ok=True)
        if file.is_symlink():
            spot.symlink_to(str(file.readlink()).replace(old, new))
        else:
            spot.write_bytes(file.read_bytes().replace(os.fsencode(old), os.fsencode(new)))
            shutil.copymode(file, spot)


def _set_apart_if_bound(copy: Path, file: Path, apart: Path, own_path: str) -> str:
    name = file.relative_to(copy)
    if file.suffix == ".pyc" and file.parent.name == "__pycache__":
        if not {"site-packages", "lib"}.intersection(name.parts):  # of the checkout's sources, or a test's of them
            file.unlink(missing_ok=True)
        return ""  # Python itself mends the path that is in it
    if not _holds(file, own_path):
        return ""
    if name.parts[0] == "home":  # where tools file it under a hash of the path
        return f"{Path('~', *name.parts[1:])} belongs to one checkout"
    if not (file.is_symlink() or _can_be_rewritten(file, own_path)):
        return f"{Path(*name.parts[1:])} holds its checkout's path, and is no plain text"
    (apart / name).parent.mkdir(parents=True, exist_ok=True)
    file.rename(apart / name)
    if file.suffix == ".py" and not (cache := file.with_name("__pycache__")).is_symlink():
        for compiled in cache.glob("*.pyc"):
            if compiled.name.startswith(f"{file.stem}."):
                compiled.unlink()
    return ""


def _holds(file: Path, own_path: str) -> bool:
    if file.is_symlink():
        return own_path in str(file.readlink())
    if not file.is_file():
        return False
    forms, last = _forms_of(own_path), b""
    with file.open("rb") as opened:
        while part := opened.read(PART):
            if any(form in last + part for form in forms):
                return True
            last = part[-200:]
    return False


def _can_be_rewritten(file: Path, own_path: str) -> bool:
    if file.stat().st_size > PART:
        return False
    content = file.read_bytes()
    return b"\0" not in content and not any(form in content for form in _forms_of(own_path)[1:])


def _forms_of(own_path: str) -> list[bytes]:
    return [os.fsencode(own_path.replace("/", slash)) for slash in ("/", "\\/", "%2F")]


def _files(top: Path) -> Iterator[Path]:
    """And links, which are not followed."""
    skipped = {str(top / "home" / each) for each in _NOT_LOOKED_AT}
    left = [str(top)]
    while left:
        for entry in list(os.scandir(left.pop())):
            if not entry.is_dir(follow_symlinks=False):
                yield Path(entry.path)
            elif entry.path not in skipped:
                left.append(entry.path)
