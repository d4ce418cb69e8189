"""What one run of a check command showed, test by test."""

from dataclasses import dataclass
from typing import Literal

from core.base.sandbox.runner import Outcome

Status = Literal["passed", "failed", "skipped", "expected_failure"]


@dataclass(frozen=True)
class CaseResult:
    """One test, or one set of its parameters. A test file that could not be loaded is one too, with no titles."""

    id: str
    """As its runner's users would write it. It is the same in every checkout, and no other case of the run has it."""
    path: str
    """The file that it is written in, from the repository's root; empty if that cannot be told."""
    titles: tuple[str, ...]
    """Its classes, modules or `describe` blocks within that file, and then its own name, without parameters."""
    status: Status
    error: str = ""
    lacks_a_name: bool = False
    """Whether it failed only because a module or a name could not be imported, or does not compile."""
    seconds: float = 0
    runner: str = ""

    @property
    def name(self) -> str:
        """For people."""
        return self.titles[-1] if self.titles else self.id


@dataclass(frozen=True)
class CheckRun:
    outcome: Outcome
    cases: tuple[CaseResult, ...] = ()
    """Empty where only the exit code can be had."""
    is_whole: bool = True
    """False if a runner stopped early: at its first failure, at a file that it could not load, or by a crash."""

    @property
    def failed(self) -> list[CaseResult]:
        return [case for case in self.cases if case.status == "failed"]

    @property
    def passed(self) -> list[CaseResult]:
        return [case for case in self.cases if case.status == "passed"]
