"""A source's set-up and check commands, worked out from its files. Nothing of the repository's is run.

Set-up has the network and the check does not, so set-up fetches everything. Both run with the checkout's
.venv/bin and node_modules/.bin first on the PATH.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from core.work.repositories import extra_checks
from core.work.repositories.stacks.compiled import cargo, go, make
from core.work.repositories.stacks.node import node
from core.work.repositories.stacks.project_files import Checkout, Stack, chain
from core.work.repositories.stacks.python import has_python_manifest, python


@dataclass(frozen=True)
class Commands:
    """An empty command means that there is none."""

    setup: str
    check: str
    extras: Mapping[str, str] = field(default_factory=dict)
    """By "lint", "types" and "build", what the check does not run itself. None beside a check that was given."""
    not_run: tuple[str, ...] = ()
    """What CI runs and none of these does, in a few words each."""


def detect(folder: Path, *, check: str | None = None, tracked: frozenset[str] | None = None) -> Commands:
    """With `tracked`, only those files count: a clean checkout has no ignored lock file."""
    checkout = Checkout(folder, tracked)
    others = [stack for stack in (node(checkout), cargo(checkout), go(checkout)) if stack]
    makefile = make(checkout)
    # Loose Python files beside another stack, or under a Makefile's tests, are not a project of their own.
    is_python = has_python_manifest(checkout) or not (check is not None or others or makefile.test)
    stacks = [python(checkout, check), *others] if is_python else others
    command = _check(stacks, makefile) if check is None else check
    has_venv = is_python and bool(stacks[0].setup)
    extras = extra_checks.find(checkout, command, may_add=check is None and bool(command), has_venv=has_venv)
    if has_venv and extras.python_tools:
        stacks[0] = python(checkout, check, extras.python_tools)
    return Commands(chain(*(stack.setup for stack in stacks)), command, extras.by_kind(), extras.not_run)


def _check(stacks: list[Stack], makefile: Stack) -> str:
    """A Makefile mostly wraps the stack's own commands, often in ways that need the network, so it comes second."""
    if makefile.test and not any(stack.test for stack in stacks):
        return makefile.test
    return chain(*(stack.test or stack.fallback for stack in stacks)) or makefile.fallback
