"""Whether the check's own scripts and settings now run less."""

from dataclasses import dataclass, field

from core.work.proof.inspection.changed_files import ChangedFile
from core.work.proof.inspection.findings import Weakening


@dataclass
class Comparison:
    weakened: list[Weakening] = field(default_factory=list)
    scripts: set[str] = field(default_factory=set)


def compare(
    check: str, files: list[ChangedFile], scripts: dict[str, str], old: list[str], new: list[str]
) -> Comparison:
    return Comparison()
