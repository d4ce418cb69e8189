"""Proves a commit of any checkout, with no database. The work is done in a temporary folder, on copies."""

import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.sandbox.machine import Machine, start_machine
from core.base.system.git import GitFailure, Repository
from core.base.system.refusal import Refusal
from core.base.system.settings import PREFIX, Settings
from core.base.system.text_length import clip
from core.team.workspace.environments import Environment
from core.team.workspace.sources import Source
from core.work.proof import base_results, prover
from core.work.proof.check_context import CheckContext
from core.work.proof.checks import Plan
from core.work.proof.proofs import Proof
from core.work.repositories import command_detection, folders, mirrors

NO_SUCH_COMMAND = 127


@dataclass(frozen=True)
class Request:
    folder: Path
    revision: str = "HEAD"
    base: str | None = None
    setup: str | None = None
    check: str | None = None
    """What is None is worked out."""
    junit: str = ""


@dataclass(frozen=True)
class Job:
    context: CheckContext
    commit: str
    base: str
    plan: Plan


async def prove(settings: Settings, request: Request) -> Proof:
    began = time.monotonic()
    async with prepared(settings, request) as job:
        result, proof = await prover.prove(job.context, job.commit, job.base, job.plan)
    if result.set_up_failed and result.needs_a_person:
        cause = "needs a host that the sandbox refuses" if result.needs_hosts else "fails without this commit too"
        raise Refusal(
            f"Nothing can be told, since the set-up {cause}: name another with --setup. {clip(result.report, 1500)}"
        )
    if result.is_shared and result.code == NO_SUCH_COMMAND:
        raise Refusal(
            f"Nothing can be told, since a program is missing: install it with --setup, or name another --check. "
            f"{clip(result.report, 1500)}"
        )
    proof = replace(proof, seconds=round(time.monotonic() - began, 1))
    if result.is_shared:
        return replace(proof, failure=f"They fail without this commit too: {result.report}")
    return proof


@asynccontextmanager
async def prepared(settings: Settings, request: Request) -> AsyncIterator[Job]:
    """As a team has it when a change is submitted: a mirror, a package cache, and the results of the base."""
    theirs = await _repository_at(request.folder)
    commit, base = await _commits(theirs, request)
    home = Path(tempfile.mkdtemp(prefix="pocketcrew-prove-")).resolve()
    try:
        machine = await start_machine(settings.model_copy(update={"home": home}))
        _require_a_sandbox(machine)
        name = theirs.path.name or "repository"
        source = Source(id=0, workspace=None, name=name, path=str(theirs.path), branch="main")
        mirror = mirrors.mirror_of(home, source)
        await mirrors.begin_mirror(mirror, commit)
        await mirrors.fetch(mirror, theirs.path, f"+{base}:{mirrors.TARGET}", "--depth=1")
        await mirrors.fetch(mirror, theirs.path, f"+{commit}:refs/pocketcrew/proven", "--depth=1")
        plan = await _plan(home, source, base, commit, request)
        context = CheckContext(machine, [source], home / "checkouts")
        if plan.check:
            await base_results.of(context, base, plan)
        yield Job(context, commit, base, plan)
    finally:
        await folders.remove(home)


async def _repository_at(folder: Path) -> Repository:
    try:
        top = await Repository(folder, users_own=True).run("rev-parse", "--show-toplevel")
    except GitFailure as failure:
        raise Refusal(f"{folder} is not in a git checkout that can be read: {failure}") from None
    return Repository(Path(top).resolve(), users_own=True)


async def _commits(repository: Repository, request: Request) -> tuple[str, str]:
    """A base that has moved on is taken where the commit left it, as in a pull request."""
    commit = await _resolve(repository, request.revision)
    if request.base is None:
        parent = await repository.resolve(f"{commit}^")
        if not parent:
            raise Refusal(
                f"{request.revision} has no parent here to compare it with. In a shallow clone, fetch more of the "
                "history (`git fetch --deepen=1`), or else name a --base."
            )
        return commit, parent
    named = await _resolve(repository, request.base)
    base = await repository.run("merge-base", named, commit, ok=(0, 1)) or named
    if base == commit:
        raise Refusal(f"{request.base} holds {request.revision} already, so there is no change to prove.")
    return commit, base


async def _resolve(repository: Repository, revision: str) -> str:
    asked = ("rev-parse", "--quiet", "--verify", "--end-of-options", revision)
    found = await repository.run(*asked, ok=(0, 1, 128))
    commit = await repository.resolve(f"{found}^{{commit}}") if found.isalnum() else ""
    if not commit:
        raise Refusal(f"{repository.path} has no commit called {revision[:100]!r}.")
    return commit


def _require_a_sandbox(machine: Machine) -> None:
    if not machine.runs_sources_unasked:
        raise Refusal(
            f"There is no sandbox here, so the repository's code is not run. {machine.runner.problem} Where the "
            f"machine is a throwaway, as in CI, {PREFIX}PERMISSIONS=trust runs it with none."
        )


async def _plan(home: Path, source: Source, base: str, commit: str, request: Request) -> Plan:
    """The commands are the base's, so that a change cannot choose how it is checked, unless it brings the first."""
    for each in (base, commit):
        checkout = await mirrors.check_out(home, source, each, folders.checkout_in(home, source, "detection"))
        detected = command_detection.detect(checkout.path, check=request.check)
        if detected.check:
            break
    source.setup = detected.setup if request.setup is None else request.setup.strip()
    source.setup_given = request.setup is not None
    source.check = detected.check.strip()
    source.environment_data = Environment(junit=request.junit).dump()
    return Plan(source.check, extras=detected.extras)
