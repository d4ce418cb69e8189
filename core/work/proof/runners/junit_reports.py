"""Reads the JUnit files that a source names, for a runner that has no reporter here."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.work.proof.results import CaseResult, Status
from core.work.proof.runners.case_reports import MOST_BYTES, MOST_FILES, Report, path_within, readable_error
from core.work.proof.runners.untrusted_files import is_plain, read_plain

if TYPE_CHECKING:
    from junitparser import TestCase


def find(root: Path, pattern: str) -> dict[Path, int]:
    """The files that match, each with the time of its last change, which no command can set."""
    if not (pattern := path_within(pattern)):
        return {}
    try:
        files = sorted(filter(is_plain, islice(root.glob(pattern), MOST_FILES)))
        return {file: file.stat().st_ctime_ns for file in files}
    except (OSError, ValueError, RecursionError):
        return {}


def read(root: Path, pattern: str, before: Mapping[Path, int], known: Sequence[CaseResult]) -> Report:
    """Only files written since `before` count, and not those that repeat the `known` cases."""
    from defusedxml import ElementTree
    from junitparser import JUnitXml, JUnitXmlError

    cases: list[CaseResult] = []
    is_whole, room = True, MOST_BYTES
    names = {word for case in known for word in case.name.split()[-1:]}
    for file, changed in find(root, pattern).items():
        if before.get(file) == changed:
            continue
        data = read_plain(file, room) or b""
        room -= len(data)
        try:
            tree: Any = ElementTree.fromstring(data)
            suites = JUnitXml.fromroot(tree)
            found = [_result(case, suite.name or "", root) for suite in suites for case in suite]
        except (ElementTree.ParseError, JUnitXmlError, ValueError, LookupError, RecursionError):
            is_whole = False
            continue
        repeats = [case for case in found if names.intersection(case.name.split()[-1:])]
        if len(repeats) * 2 <= len(found):
            cases += found
    return Report(tuple(cases), is_whole)


def _result(case: "TestCase", suite: str, root: Path) -> CaseResult:
    from junitparser import Error, Failure

    def relative(text: str | None) -> str:
        return (text or "").replace(f"{root}/", "")

    group, name = relative(case.classname or suite), relative(case.name) or "unnamed"
    problems: list[Any] = [each for each in case.result if isinstance(each, Failure | Error)]
    status: Status = "failed" if problems else "skipped" if case.is_skipped else "passed"
    return CaseResult(
        id=f"{group}.{name}" if group else name,
        path=path_within(relative(case._elem.get("file"))),
        titles=(name.partition("[")[0] or name,),
        status=status,
        error=readable_error("\n".join(f"{each.message or ''}\n{each.text or ''}" for each in problems), root),
        seconds=_seconds(case),
        runner="junit",
    )


def _seconds(case: "TestCase") -> float:
    try:
        seconds = case.time or 0
    except ValueError:
        return 0
    return seconds if 0 <= seconds < 1e9 else 0
