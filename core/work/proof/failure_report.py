"""Tells a builder which tests failed, and how."""

import re
from collections.abc import Sequence

from core.base.system.text_length import clip, one_line, without_styles
from core.base.system.text_lists import and_more
from core.work.proof.results import CaseResult

MOST_IDS = 300
LONGEST_ID = 300
SHORTEST_ERROR = 200
USUAL_ERROR = 2_000
_PROGRESS = re.compile(r"^(\S+\.py )?[.FEsxXR·]+ *\[ *\d+%\]$\n?|^ *[.․·][.․·FEsx!,]{3,}$\n?", re.MULTILINE)


def describe(failed: Sequence[CaseResult], limit: int) -> str:
    """In at most `limit` characters. The names come first; they leave the errors a quarter of the room."""
    if not failed:
        return ""
    errors = _errors(failed)
    kept_for_errors = min(limit // 4, sum(len(error) + 2 for error in errors))
    text = _names(failed, limit - kept_for_errors)
    for error in errors:
        room = limit - len(text) - 2
        if room < min(SHORTEST_ERROR, len(error)):
            break
        text += "\n\n" + clip(error, min(room, max(USUAL_ERROR, room // len(errors))))
    return text[:limit]


def _names(failed: Sequence[CaseResult], limit: int) -> str:
    lines = ["1 test failed:" if len(failed) == 1 else f"{len(failed):,} tests failed:"]
    room = limit - len(lines[0]) - len(f"\n{and_more(len(failed))}")
    for case in failed[:MOST_IDS]:
        line = f"- {_name(case)}"
        room -= len(line) + 1
        if room < 0:
            break
        lines.append(line)
    if left_out := len(failed) + 1 - len(lines):
        lines.append(and_more(left_out))
    return "\n".join(lines)


def _errors(failed: Sequence[CaseResult]) -> list[str]:
    """An error that several tests share is given once."""
    first: dict[str, CaseResult] = {}
    for case in failed[:MOST_IDS]:
        first.setdefault(_PROGRESS.sub("", without_styles(case.error)).strip(), case)
    return [f"{_name(case)}:\n{error}" for error, case in first.items() if error]


def _name(case: CaseResult) -> str:
    return one_line(without_styles(case.id), LONGEST_ID)
