"""A plan: the files of a change and what is meant for each. Also its kind and size, by which outcomes are kept."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from core.base.edits import folder
from core.base.edits.documents import Document
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.knowledge.outlines import languages
from core.knowledge.source_files.skip_rules import is_doc

MOST_FILES, MOST_LINES = 8, 400
LONGEST_PLAN = 20_000
SIZES = {"small": 20, "medium": 100, "large": MOST_LINES}


@dataclass(frozen=True)
class Target:
    path: str
    intent: str
    text: str | None
    """None for a file that is not there yet."""


@dataclass(frozen=True)
class Plan:
    targets: tuple[Target, ...]
    lines: int
    """How many its author expects to be added or removed."""

    @property
    def is_too_large(self) -> bool:
        return len(self.targets) > MOST_FILES or self.lines > MOST_LINES

    @property
    def size(self) -> str:
        return "huge" if self.is_too_large else next(name for name, most in SIZES.items() if self.lines <= most)

    @property
    def kind(self) -> str:
        """As "Python edit" or "new Go tests"."""
        paths = [target.path for target in self.targets]
        language = Counter(map(_language, paths)).most_common(1)[0][0]
        subject = "tests" if all(map(languages.is_test, paths)) else "files"
        if all(target.text is None for target in self.targets):
            return f"new {language} {subject}"
        return f"{language} {'test edit' if subject == 'tests' else 'edit'}"


def read(root: Path, intents: list[tuple[str, str]], lines: int) -> Plan:
    if not intents or not all(path.strip() and intent.strip() for path, intent in intents) or lines < 1:
        raise Refusal("A plan has at least one file, each with its path and intent, and a number of lines from 1 up.")
    if sum(len(path + intent) for path, intent in intents) > LONGEST_PLAN:
        raise Refusal(f"A plan has at most {LONGEST_PLAN:,} characters: say what must change, not the code.")
    targets: dict[str, Target] = {}
    for name, intent in intents:
        path, data = folder.read(root, name.strip())
        intent = f"{targets[path].intent} {intent}" if path in targets else intent
        targets[path] = Target(path, well_formed(intent), None if data is None else _text(path, data))
    return Plan(tuple(targets.values()), lines)


def _text(path: str, data: bytes) -> str:
    try:
        return well_formed("".join(f"{line}\n" for line in Document.of(data).lines))
    except Refusal:
        raise Refusal(f"{path} is not a text file, and the Forge edits only those.") from None


def _language(path: str) -> str:
    is_data = PurePosixPath(path).suffix in (".json", ".toml", ".yml", ".yaml", ".ini", ".cfg", ".xml")
    return languages.of(path) or ("config" if is_data else "docs" if is_doc(path) else "other")
