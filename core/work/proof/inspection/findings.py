"""What reading a change has found."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Weakening:
    path: str
    what: str
    """A short phrase that names the test: "test_total is skipped", "the script `test` no longer runs jest"."""


@dataclass(frozen=True)
class Secret:
    """Never its value."""

    path: str
    line: int
    kind: str


@dataclass(frozen=True)
class Fault:
    """A small mistake that can be put into a changed line, to see whether the tests notice."""

    path: str
    line: int
    start: int
    end: int
    """The bytes of the committed file that are replaced."""
    replacement: str
    what: str
    """For people: "`<` for `<=`"."""


@dataclass(frozen=True)
class Findings:
    sources: tuple[str, ...] = ()
    """The changed files that are the product's code or data: no tests, docs, manifests or test configuration."""
    changes_tests: bool = False
    """Whether a test is new or changed, or data or a helper that tests use."""
    undo: Mapping[str, str | None] = field(default_factory=dict)
    """How to take the change out of its commit and leave its tests in: by path, None for the file as the base has
    it (or none, if it has none), or the text for a file that holds both code and tests."""
    weakened: tuple[Weakening, ...] = ()
    secrets: tuple[Secret, ...] = ()
    packages: tuple[str, ...] = ()
    """Those that a manifest has gained."""
    faults: tuple[Fault, ...] = ()
    """The most telling first."""
    unread: tuple[str, ...] = ()
    """Changed test files whose syntax could not be read."""
