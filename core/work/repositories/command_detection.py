"""A source's set-up and check commands, worked out from its files. Nothing of the repository's is run.

Set-up has the network and the check does not, so set-up fetches everything. Both run with the checkout's
.venv/bin and node_modules/.bin first on the PATH.
"""

from dataclasses import dataclass
from pathlib import Path

from core.work.repositories.stacks.compiled import cargo, go, make
from core.work.repositories.stacks.node import node
from core.work.repositories.stacks.project_files import Checkout, Stack, chain
from core.work.repositories.stacks.python import has_python_manifest, python


@dataclass(frozen=True)
class Commands:
    """An empty command means that there is none."""

    setup: str
    check: str


def detect(folder: Path, *, check: str | None = None, tracked: frozenset[str] | None = None) -> Commands:
    """With `tracked`, only those files count: a clean checkout has no ignored lock file."""
    checkout = Checkout(folder, tracked)
    others = [stack for stack in (node(checkout), cargo(checkout), go(checkout)) if stack]
    makefile = make(checkout)
    # Loose Python files beside another stack, or under a Makefile's tests, are not a project of their own.
    is_python = has_python_manifest(checkout) or not (check is not None or others or makefile.test)
    stacks = [python(checkout, check), *others] if is_python else others
    setup = chain(*(stack.setup for stack in stacks))
    return Commands(setup, _check(stacks, makefile) if check is None else check)


def _check(stacks: list[Stack], makefile: Stack) -> str:
    """A Makefile mostly wraps the stack's own commands, often in ways that need the network, so it comes second."""
    if makefile.test and not any(stack.test for stack in stacks):
        return makefile.test
    return chain(*(stack.test or stack.fallback for stack in stacks)) or makefile.fallback
