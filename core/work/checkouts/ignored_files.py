"""Files in a builder's clone that git ignores, and that would be left out of its change without a word."""

import asyncio
import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from core.base.sandbox import raw_output
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Command
from core.base.sandbox.views import Views
from core.base.system import atomic_files
from core.base.system.refusal import Refusal
from core.work.checkouts import copied_files
from core.work.checkouts.clones import GIT, LEFT_BY_TOOLS

MOST_LOOKED_AT = 200_000
_NOBODYS_WORK = (*(each.rstrip("/") for each in LEFT_BY_TOOLS), ".git", ".coverage", ".hypothesis", ".tox", ".DS_Store")


async def warning_about(machine: Machine, views: Views, written: Path) -> str:
    """Empty unless git ignores the file that was just written."""
    if not written.is_relative_to(views.cwd):
        return ""
    name = str(written.relative_to(views.cwd))
    if not (await machine.runner.run(Command(f"{GIT} check-ignore -q -- {shlex.quote(f'./{name}')}", views))).ok:
        return ""
    if name in copied_files.made_in(views.cwd):
        return f"{name} is a copy of the person's own file, which git ignores, so it is never part of your change."
    return f"Git ignores {name}, so it will be left out of your change unless you name it in submit_work's `include`."


async def made_since_set_up(machine: Machine, views: Views) -> list[str]:
    script = f"{GIT} status --porcelain -z --no-renames --ignored=matching --untracked-files=all"
    listed = (await raw_output.run(machine.runner, Command(script, views))).names
    ignored = [entry[3:].rstrip("/") for entry in listed if entry.startswith("!! ")]
    return await asyncio.to_thread(_new_among, views.cwd, ignored)


async def include(machine: Machine, views: Views, paths: Sequence[str]) -> None:
    """Make them part of the change from now on. A folder stands for what has been made in it since the set-up."""
    names: list[str] = []
    for path in filter(str.strip, paths):
        target = views.resolve(path.strip(), write=True)
        if not target.is_relative_to(views.cwd):
            raise Refusal(f"Nothing was submitted: {path} is in the scratch folder. Copy it into your clone first.")
        name = os.path.relpath(target, views.cwd)
        if name in copied_files.made_in(views.cwd):
            raise Refusal(f"Nothing was submitted: {name} is a copy of the person's own file, and is never committed.")
        if target.is_dir() and any(_is_nobodys(Path(part)) for part in Path(name).parts):
            raise Refusal(
                f"Nothing was submitted: tools fill folders such as {name}, so name each file of yours in it."
            )
        if target.is_dir():
            names += [each for each in await made_since_set_up(machine, views) if each.startswith(f"{name}/")]
        elif target.exists():
            names.append(name)
        else:
            raise Refusal(f"Nothing was submitted: there is no {path} to include.")
    if not names:
        return
    listing = f"printf '%s\\0' {shlex.join(names)}"
    script = f"{listing} | {GIT} --literal-pathspecs add --force --pathspec-from-file=- --pathspec-file-nul"
    outcome = await machine.runner.run(Command(script, views))
    if not outcome.ok:
        raise Refusal(f"Nothing was submitted: {outcome.output.strip()[-600:]}")


def named_in(names: Sequence[str], calls: Sequence[str]) -> list[str]:
    """Those that one of the builder's calls names, with their folder. The rest are taken for what a build made."""
    spoken = [_words(call) for call in calls]
    wanted = {name: _words("/".join(PurePosixPath(name).parts[-2:])) for name in names}
    return [name for name in names if any(wanted[name] <= words for words in spoken)]


def newly_told(clone: Path, names: Sequence[str]) -> list[str]:
    """Those that the builder has not been stopped for yet. It is never stopped twice for one."""
    record = clone.with_name(f".{clone.name}.ignored")
    told = set(json.loads(record.read_text())) if record.exists() else set()
    new = [name for name in names if name not in told]
    if new:
        atomic_files.write(record, json.dumps([*told, *new]))
    return new


def _new_among(clone: Path, ignored: list[str]) -> list[str]:
    """The set-up's last act is to add what it made to the clone's excludes."""
    try:
        set_up = (clone / ".git/info/exclude").stat().st_mtime_ns
    except OSError:
        set_up = 0
    copied, new = set(copied_files.made_in(clone)), []
    for name in ignored:
        for path, _ in zip(_files_at(clone / name), range(MOST_LOOKED_AT), strict=False):
            with suppress(OSError):
                if path.lstat().st_ctime_ns > set_up:
                    new.append(str(path.relative_to(clone)))
    return sorted(set(new) - copied)


def _is_nobodys(path: Path) -> bool:
    return any(map(path.match, _NOBODYS_WORK))


def _files_at(path: Path) -> Iterator[Path]:
    if _is_nobodys(path):
        return
    if path.is_symlink() or not path.is_dir():
        yield path
        return
    with suppress(OSError):
        for child in path.iterdir():
            yield from _files_at(child)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+(?:[.-]\w+)*", text))
