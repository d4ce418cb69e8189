"""Searches files with `git grep`, in the sandbox. It reads only UTF-8, so it is given copies of the other files."""

import asyncio
import re
import shlex
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from core.base.edits import documents
from core.base.sandbox import raw_output
from core.base.sandbox.runner import Command
from core.base.sandbox.views import Views
from core.base.system import text_files
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.control.tools.tool import TurnContext
from core.work.checkouts.clones import GIT

MOST_MATCHES, MOST_COPIES = 200, 5000
_HIT = re.compile(r"([^:]+):[0-9]+:")
_NOT_UTF8 = r"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})[\x80-\xbf](*SKIP)(*F)|[\x80-\xff]"
_WIDE_BOM = r"^(\xff\xfe|\xfe\xff)"


@dataclass(frozen=True)
class _Hits:
    in_utf8: list[str]
    in_others: list[str]
    is_partial: bool


async def matches(context: TurnContext, pattern: str, target: Path, path: str) -> str:
    """`path` is what the model called `target`."""
    hits = await _search(context, pattern, target)
    return _listed(hits.in_utf8 + hits.in_others, target, path, is_partial=hits.is_partial)


async def matches_in_other_encodings(context: TurnContext, pattern: str, path: str) -> str:
    """For an engine whose own search reads only UTF-8."""
    target = context.views.resolve(path)
    hits = await _search(context, pattern, target)
    return _listed(hits.in_others, target, path, is_partial=False)


async def _search(context: TurnContext, pattern: str, target: Path) -> _Hits:
    folder, name = (target, ".") if target.is_dir() else (target.parent, target.name)
    listing = f"LC_ALL=C {GIT} grep $scope --exclude-standard -l -z -P"
    script = f"""cd {shlex.quote(str(folder))} || exit
        scope=--no-index; [ "$({GIT} rev-parse --is-inside-work-tree 2>/dev/null)" = true ] && scope=--untracked
        {listing} -I -e '{_NOT_UTF8}' -- {shlex.quote(name)} 2>/dev/null
        {listing} -a -e '{_WIDE_BOM}' -- {shlex.quote(name)} 2>/dev/null
        {_grep("$scope --exclude-standard", pattern, name)} >&2"""
    printed = await raw_output.run(context.machine.runner, Command(script, context.views, seconds=60))
    found, others = printed.stderr.splitlines(), dict.fromkeys(printed.names)
    in_utf8 = [line for line in found if not ((hit := _HIT.match(line)) and hit[1] in others)]
    in_others = await _in_copies(context, pattern, folder, list(others)[:MOST_COPIES]) if others else []
    return _Hits(in_utf8, in_others, len(found) > MOST_MATCHES or len(others) > MOST_COPIES)


async def _in_copies(context: TurnContext, pattern: str, folder: Path, names: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="pocketcrew-") as scratch:
        copies = Path(scratch).resolve()
        await asyncio.to_thread(_copy_as_utf8, context.views, folder, names, copies)
        views = replace(context.views, cwd=copies, readable=(copies,), writable=())
        outcome = await context.machine.runner.run(Command(_grep("--no-index", pattern, "."), views, seconds=60))
    return [line for line in outcome.output.splitlines() if _HIT.match(line)]


def _copy_as_utf8(views: Views, folder: Path, names: list[str], copies: Path) -> None:
    for name in names:
        with suppress(Refusal, OSError):
            text = text_files.decode(documents.content_at(views.resolve(str(folder / name)))).text
            if (copy := (copies / name).resolve()).is_relative_to(copies):
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(well_formed(text).encode())


def _grep(scope: str, pattern: str, name: str) -> str:
    """The prefix lets `$` match before a carriage return."""
    grep = f"{GIT} grep {scope} -I -n -P -e {shlex.quote(f'(*ANYCRLF){pattern}')} -- {shlex.quote(name)}"
    return f"{grep} | cut -c -300 | head -n {MOST_MATCHES + 1}"


def _listed(found: list[str], target: Path, path: str, *, is_partial: bool) -> str:
    """Each hit is named as read_file takes it."""
    given = PurePosixPath(path) if target.is_dir() else PurePosixPath(path).parent
    lines = [f"{given}/{line}" if given.parts and _HIT.match(line) else line for line in found[:MOST_MATCHES]]
    if is_partial or len(found) > MOST_MATCHES:
        lines.append("[There are more: narrow the pattern or the path.]")
    return "\n".join(lines)
