"""Reads a change that is given as texts, without git or a process."""

import json

from core.work.proof.inspection import inspector, reader_process
from core.work.proof.inspection.findings import Findings


def read(before: dict[str, str], after: dict[str, str | None], check: str = "pytest") -> Findings:
    """`after` has only the files that differ, with None for one that is deleted."""
    request = {
        "check": check,
        "scripts": before,
        "files": {path: [before.get(path), text] for path, text in after.items()},
        "old": [*before],
        "new": [path for path, text in (before | after).items() if text is not None],
    }
    return inspector.loaded(json.loads(json.dumps(reader_process.read(request, lambda path: None))))


def edited(text: str, old: str, new: str) -> str:
    assert old in text
    return text.replace(old, new)


def said(findings: Findings) -> str:
    assert findings.unread == ()
    return "\n".join(each.what for each in findings.weakened)
