"""A source's set-up and check commands, worked out from its files. Nothing of the repository's is run.

Set-up has the network and the check does not, so set-up fetches everything. Both run with the checkout's
.venv/bin and node_modules/.bin first on the PATH.
"""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from core.work.repositories import extra_checks
from core.work.repositories.stacks.compiled import cargo, go, make
from core.work.repositories.stacks.deno import deno
from core.work.repositories.stacks.dotnet import dotnet
from core.work.repositories.stacks.jvm import jvm
from core.work.repositories.stacks.node import node
from core.work.repositories.stacks.php import php
from core.work.repositories.stacks.project_files import Checkout, Stack, chain
from core.work.repositories.stacks.python import has_python_manifest, python
from core.work.repositories.stacks.ruby import ruby


@dataclass(frozen=True)
class Commands:
    """An empty command means that there is none."""

    setup: str
    check: str
    extras: Mapping[str, str] = field(default_factory=dict)
    """By "lint", "types" and "build", what the check does not run itself. None beside a check that was given."""
    not_run: tuple[str, ...] = ()
    """What CI runs and none of these does, in a few words each."""


def detect(
    folder: Path, *, check: str | None = None, tracked: frozenset[str] | None = None, part: str = ""
) -> Commands:
    """With `tracked`, only those files count: a clean checkout has no ignored lock file.

    For a `part` of the repository, they are those of the nearest folder, from there upwards, that is a project.
    """
    whole = Checkout(folder, tracked)
    for each in [Path(part), *Path(part).parents][:-1]:
        inner = whole.inside(str(each))
        if _has_manifest(inner) and (found := _of(inner, check)).check:
            return _run_in(str(each), found, check)
    of_the_whole = _of(whole, check)
    if not part or (of_the_whole.check and _has_manifest(whole)):
        return of_the_whole
    found = _of(whole.inside(part), check)
    return _run_in(part, found, check) if found.check else of_the_whole


def _has_manifest(checkout: Checkout) -> bool:
    return has_python_manifest(checkout) or bool(make(checkout).test or _stacks(checkout, is_alone=True))


def _run_in(part: str, commands: Commands, given_check: str | None) -> Commands:
    """A check that a person gave runs in the repository's root, as they wrote it."""

    def there(command: str) -> str:
        return f"cd {shlex.quote(f'./{part}' if part.startswith('-') else part)} && {command}" if command else ""

    check = there(commands.check) if given_check is None else given_check
    extras = {kind: there(command) for kind, command in commands.extras.items()}
    return Commands(there(commands.setup), check, extras, commands.not_run)


def _of(checkout: Checkout, check: str | None) -> Commands:
    others = _stacks(checkout, is_alone=not has_python_manifest(checkout))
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


def _stacks(checkout: Checkout, *, is_alone: bool) -> list[Stack]:
    """All but Python, whose absence `is_alone` tells.

    A Gemfile may be only for the docs, and a .csproj for an example, so beside another stack those need tests.
    """
    found = [each for each in (deno(checkout) or node(checkout), cargo(checkout), go(checkout), jvm(checkout)) if each]
    is_alone = is_alone and not any(stack.test for stack in found)
    return found + [
        stack
        for stack in (ruby(checkout), php(checkout), dotnet(checkout) if is_alone else None)
        if stack and (stack.test or (is_alone and (stack.fallback or not found)))
    ]


def _check(stacks: list[Stack], makefile: Stack) -> str:
    """A Makefile mostly wraps the stack's own commands, often in ways that need the network, so it comes second."""
    if makefile.test and not any(stack.test for stack in stacks):
        return makefile.test
    return chain(*(stack.test or stack.fallback for stack in stacks)) or makefile.fallback
