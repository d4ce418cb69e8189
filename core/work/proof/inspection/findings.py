"""What reading a change has found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

ANY_TEXT = "…"
"""Stands in a title for a part that is only known when the test runs."""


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
class Place:
    """Where a test is written."""

    path: str
    titles: tuple[str, ...]
    is_inherited: bool = field(default=False, compare=False)
    """Whether other classes may run it, under their own names and in their own files."""


@dataclass(frozen=True)
class Edit:
    """What became of one test. `affected` is one that is written as before, but whose helpers or data are not."""

    kind: Literal["new", "changed", "affected", "moved", "merged", "deleted"]
    before: Place | None
    after: Place | None
    """None too for one that is `merged`: other tests now make its assertions."""
    is_weakened: bool = False
    """Whether `Findings.weakened` tells of it already."""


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
    """Changed test files whose syntax could not be read, and files that are past the limits of size."""
    edits: tuple[Edit, ...] = ()
    affected_files: tuple[str, ...] = ()
    """Test files in which any test may have changed: they are unread, or name a helper or data that has changed."""
    deleted_files: tuple[str, ...] = ()
    """Test files of which `weakened` says that they are deleted."""
