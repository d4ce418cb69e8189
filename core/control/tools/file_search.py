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

MOST_MATCHES, MOST_COPIES, MOST_CONTEXT, MOST_GLOBS = 200, 5000, 50, 64
_AFTER_NAME = re.compile(r"(?=:[0-9]+:|-[0-9]+-)")
_BETWEEN = "--"
_NOT_UTF8 = r"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})[\x80-\xbf](*SKIP)(*F)|[\x80-\xff]"
_WIDE_BOM = r"^(\xff\xfe|\xfe\xff)"


@dataclass(frozen=True)
class Query:
    pattern: str
    """With none, the files are listed."""
    glob: str = ""
    context: int = 0


@dataclass(frozen=True)
class _Hits:
    in_utf8: list[str]
    in_others: list[str]
    is_partial: bool


async def matches(context: TurnContext, query: Query, target: Path, path: str) -> str:
    """`path` is what the model called `target`."""
    if not query.pattern:
        script = f"{GIT} grep $scope --exclude-standard -a -L -z -P -e '(*FAIL)' -- {_files(target, query.glob)}"
        printed = await _run_at(context, target, script)
        return _listed([well_formed(name) for name in printed.names], target, path) or printed.stderr
    hits = await _search(context, query, target)
    return _listed(hits.in_utf8 + hits.in_others, target, path, is_partial=hits.is_partial)


async def matches_in_other_encodings(context: TurnContext, pattern: str, path: str) -> str:
    """For an engine whose own search reads only UTF-8."""
    target = context.views.resolve(path)
    try:
        hits = await _search(context, Query(pattern), target)
    except Refusal:  # its own search has another syntax
        return ""
    return _listed(hits.in_others, target, path)


async def _search(context: TurnContext, query: Query, target: Path) -> _Hits:
    files, listing = _files(target, query.glob), f"LC_ALL=C {GIT} grep $scope --exclude-standard -l -z -P"
    script = f"""{listing} -I -e '{_NOT_UTF8}' -- {files} 2>/dev/null
        {listing} -a -e '{_WIDE_BOM}' -- {files} 2>/dev/null
        {_grep("$scope --exclude-standard", query, files)} >&2"""
    printed = await _run_at(context, target, script)
    found, others = printed.stderr.split("\n")[:-1], dict.fromkeys(printed.names)
    if printed.stderr.startswith("fatal: "):
        raise Refusal(f"That cannot be searched for: {printed.stderr.removeprefix('fatal: ').strip()}")
    in_utf8 = [line for line in found if not any(name in others for name in _names_in(line))]
    in_others = await _in_copies(context, query, _folder_of(target), list(others)[:MOST_COPIES]) if others else []
    if query.context > 0 and in_utf8 and in_others:
        in_utf8.append(_BETWEEN)
    return _Hits(in_utf8, in_others, len(found) > MOST_MATCHES or len(others) > MOST_COPIES)


async def _run_at(context: TurnContext, target: Path, script: str) -> raw_output.Printed:
    opening = f"""cd {shlex.quote(str(_folder_of(target)))} || exit
        scope=--no-index; [ "$({GIT} rev-parse --is-inside-work-tree 2>/dev/null)" = true ] && scope=--untracked
        """
    return await raw_output.run(context.machine.runner, Command(opening + script, context.views, seconds=60))


def _folder_of(target: Path) -> Path:
    return target if target.is_dir() else target.parent


def _files(target: Path, glob: str) -> str:
    """Git's pathspecs. As in .gitignore, a glob matches at any depth, may name a folder, and excludes after a `!`."""
    if not target.is_dir():
        return shlex.quote(f":(literal){target.name}")
    specs = []
    for each in _alternatives(glob):
        magic = ":(glob,exclude)" if each.startswith("!") else ":(glob)"
        name = each.removeprefix("!").removeprefix("./").strip("/")
        specs += [f"{magic}**/{name}", f"{magic}**/{name}/**"]
    return shlex.join(specs or ["."])


def _alternatives(glob: str) -> list[str]:
    """Git knows neither braces nor a list."""
    waiting, found = re.split(r",(?![^{]*\})", glob), []
    while waiting:
        each = waiting.pop().strip()
        if braces := re.search(r"\{([^{}]*)\}", each):
            waiting += [each[: braces.start()] + part + each[braces.end() :] for part in braces[1].split(",")]
        elif each:
            found.append(each)
        if len(waiting) + len(found) > MOST_GLOBS:
            raise Refusal(f"`glob` has more than {MOST_GLOBS} alternatives. Give a simpler one.")
    return found


def _names_in(line: str) -> list[str]:
    """Which file a line of grep's may be from: a name too can hold `-1-`."""
    return [line[: end.start()] for end in _AFTER_NAME.finditer(line)]


async def _in_copies(context: TurnContext, query: Query, folder: Path, names: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="pocketcrew-") as scratch:
        copies = Path(scratch).resolve()
        await asyncio.to_thread(_copy_as_utf8, context.views, folder, names, copies)
        views = replace(context.views, cwd=copies, readable=(copies,), writable=())
        outcome = await context.machine.runner.run(Command(_grep("--no-index", query, "."), views, seconds=60))
    return [line for line in outcome.output.split("\n") if line == _BETWEEN or _names_in(line)]


def _copy_as_utf8(views: Views, folder: Path, names: list[str], copies: Path) -> None:
    for name in names:
        with suppress(Refusal, OSError):
            text = text_files.decode(documents.content_at(views.resolve(str(folder / name)))).text
            if (copy := (copies / name).resolve()).is_relative_to(copies):
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(well_formed(text).encode())


def _grep(scope: str, query: Query, files: str) -> str:
    """The prefix lets `$` match before a carriage return."""
    pattern, around = shlex.quote(f"(*ANYCRLF){query.pattern}"), min(max(query.context, 0), MOST_CONTEXT)
    grep = f"{GIT} grep {scope} -I -n -C {around} -P -e {pattern} -- {files}"
    return f"{grep} | tr -d '\\r' | cut -c -300 | head -n {MOST_MATCHES + 1}"


def _listed(found: list[str], target: Path, path: str, *, is_partial: bool = False) -> str:
    """Each hit is named as read_file takes it."""
    given = PurePosixPath(path) if target.is_dir() else PurePosixPath(path).parent
    lines: list[str] = []
    for line in found[:MOST_MATCHES]:
        if line != _BETWEEN:
            lines.append(f"{given}/{line}" if given.parts and line and not line.startswith("[... ") else line)
        elif lines and lines[-1] != _BETWEEN:
            lines.append(line)
    if lines[-1:] == [_BETWEEN]:
        lines.pop()
    if is_partial or len(found) > MOST_MATCHES:
        lines.append("[There are more: narrow the pattern, the glob or the path.]")
    return "\n".join(lines)
