"""A proof: what code has established about one commit. `proof_text.py` puts it into words."""

import dataclasses
import json
from dataclasses import dataclass, field
from typing import Literal

from pydantic import TypeAdapter

from core.base.system.text import well_formed
from core.work.proof.inspection.findings import Secret, Weakening

Verdict = Literal["proven", "unproven", "weakened", "failed"]
Need = Literal["fails", "lacks_a_name", "passes", "no_test", "only_tests", "unknown"]


@dataclass(frozen=True)
class WithoutTheChange:
    """What the new and changed tests do when the rest of the change is taken out."""

    found: Need = "unknown"
    failed: tuple[str, ...] = ()
    """Their ids, the most telling first."""
    name: str = ""
    """Of the first, for people."""
    tried: int = 0


@dataclass(frozen=True)
class MissedFault:
    path: str
    line: int
    what: str


@dataclass(frozen=True)
class FaultTrial:
    tried: int = 0
    missed: tuple[MissedFault, ...] = ()
    met_every_test: bool = True
    """False if a fault that was missed met only the tests near the change, since the whole suite takes too long."""


@dataclass(frozen=True)
class Proof:
    commit: str
    base: str = ""
    check: str = ""
    failure: str = ""
    """The report of the checks, if they failed."""
    passed: int | None = None
    """How many tests; None where the check gives only an exit code."""
    new: int | None = None
    removed: int | None = None
    old_failures: tuple[str, ...] = ()
    may_have_stopped: bool = False
    """Whether those may have kept the rest of the check from running."""
    also_passed: tuple[str, ...] = ()
    not_counted: tuple[str, ...] = ()
    """Of "lint", "types" and "build": those that fail, as on the base."""
    without: WithoutTheChange = field(default_factory=WithoutTheChange)
    weakened: tuple[Weakening, ...] = ()
    unread: tuple[str, ...] = ()
    faults: FaultTrial = field(default_factory=FaultTrial)
    secrets: tuple[Secret, ...] = ()
    packages: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    seconds: float = 0

    @property
    def verdict(self) -> Verdict:
        if self.failure or self.secrets:
            return "failed"
        if self.weakened:
            return "weakened"
        return "proven" if self.without.failed else "unproven"

    def dump(self) -> str:
        return well_formed(json.dumps(dataclasses.asdict(self), ensure_ascii=False))

    @staticmethod
    def load(text: str) -> "Proof":
        return _SHAPE.validate_json(text)

    def facts(self) -> dict[str, object]:
        """For programs."""
        first = {"verdict": self.verdict, "fail_without": self.without.failed}
        return first | dataclasses.asdict(self) | {"without": self.without.found}


_SHAPE = TypeAdapter(Proof)
