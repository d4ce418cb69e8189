"""Reads what the reporters in `assets/` have written.

Each process of a runner writes one file, whose name sorts by its start. Each line is a JSON object: a case, and
at last `{"whole": true or false}`. A case replaces an earlier one with the same `key`, as after a rerun.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from core.base.system.text import well_formed
from core.base.system.text_length import clip, without_styles
from core.work.proof.results import CaseResult, Status
from core.work.proof.runners.untrusted_files import read_plain

MOST_FILES = 5_000
MOST_BYTES = 100_000_000
LONGEST_ERROR = 4_000


@dataclass(frozen=True)
class Report:
    cases: tuple[CaseResult, ...] = ()
    is_whole: bool = True


class _Case(BaseModel):
    id: str = Field(min_length=1)
    path: str
    titles: tuple[str, ...]
    status: Status | Literal["running"]
    runner: str = Field(max_length=20)
    error: str = ""
    lacks_a_name: bool = False
    seconds: float = Field(0, ge=0, allow_inf_nan=False)
    key: str = ""


class _End(BaseModel):
    whole: bool


_LINE: TypeAdapter[_Case | _End] = TypeAdapter(_Case | _End)


def read(folder: Path, root: Path, *, timed_out: bool) -> Report:
    """A test that was running at a crash has failed. One that was running at a time-out has no result."""
    files = sorted(islice(folder.glob("*.jsonl"), MOST_FILES + 1))
    cases: list[CaseResult] = []
    is_whole, room = len(files) <= MOST_FILES, MOST_BYTES
    for file in files:
        data = read_plain(file, room) or b""
        room -= len(data)
        lines = list(_lines(data))
        is_whole &= bool(lines) and None not in lines and lines[-1] == _End(whole=True)
        latest = {line.key or number: line for number, line in enumerate(lines) if isinstance(line, _Case)}
        cases += [_result(case, root) for case in latest.values() if not (timed_out and case.status == "running")]
    return Report(tuple(cases), is_whole)


def readable_error(text: str, root: Path) -> str:
    text = without_styles(well_formed(text)).replace(f"file://{root}/", "").replace(f"{root}/", "")
    return clip(text.strip(), LONGEST_ERROR)


def path_within(path: str) -> str:
    """Empty unless it stays inside the checkout."""
    parts = PurePosixPath(path)
    return "" if parts.is_absolute() or ".." in parts.parts or not parts.parts else well_formed(str(parts))


def _lines(data: bytes) -> Iterator[_Case | _End | None]:
    for line in data.splitlines():
        try:
            yield _LINE.validate_json(line)
        except ValidationError:
            yield None
            return


def _result(case: _Case, root: Path) -> CaseResult:
    status = "failed" if case.status == "running" else case.status
    return CaseResult(
        id=well_formed(case.id),
        path=path_within(case.path),
        titles=tuple(map(well_formed, case.titles)),
        status=status,
        error=readable_error(case.error, root),
        lacks_a_name=case.lacks_a_name and status == "failed",
        seconds=case.seconds,
        runner=well_formed(case.runner),
    )
