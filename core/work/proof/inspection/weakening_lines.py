"""Words what happened to tests, in few lines."""

from collections.abc import Iterable
from dataclasses import dataclass

from core.base.system.text import well_formed
from core.base.system.text_length import one_line
from core.base.system.text_lists import some_of
from core.work.proof.inspection.findings import Weakening

MOST_APART = 2
"""More tests of one file, with the same fate, share a line."""
LONGEST_NAME = 80
_PLURALS = {"is": "are", "has": "have", "returns": "return", "expects": "expect", "runs": "run", "does": "do"}


@dataclass(frozen=True)
class Loss:
    path: str
    name: str
    fate: str
    """As "is skipped"."""
    detail: str = ""


def lines(losses: Iterable[Loss]) -> list[Weakening]:
    groups: dict[tuple[str, str], list[Loss]] = {}
    for loss in dict.fromkeys(losses):
        groups.setdefault((loss.path, loss.fate), []).append(loss)
    found = []
    for (path, fate), group in groups.items():
        names = [_shown(loss.name) for loss in group]
        if len(group) > MOST_APART:
            plural = " ".join(_PLURALS.get(word, word) for word in fate.split())
            said = [f"{len(group)} tests {plural}: {some_of(names, MOST_APART)}"]
        else:
            said = [f"{name} {fate}{loss.detail}" for name, loss in zip(names, group, strict=True)]
        found += [Weakening(path, well_formed(what)) for what in said]
    return found


def _shown(name: str) -> str:
    name = one_line(name, LONGEST_NAME)
    if not any(map(str.isalnum, name)):
        return "a test"
    return f"“{name}”" if " " in name else name
