"""Has the least busy machine run a proof or a check, with the same code as here.

Nothing is lost with a worker, since the work is simply done again. What may be the fault of a worker's own toolchains
or network is tried again on the main machine.
"""

import asyncio
import json
import logging
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from core.base.jobs import errands
from core.base.sandbox.machine import Machine
from core.base.store.database import fetch
from core.base.system.network import is_loopback
from core.base.system.refusal import Refusal
from core.team.agents import workers
from core.team.agents.workers import Worker
from core.team.permissions import rules
from core.team.workspace import sources
from core.team.workspace.sources import Source
from core.work.proof import blame, check_slots, prover
from core.work.proof.check_context import CheckContext
from core.work.proof.checks import Plan, Result
from core.work.proof.proofs import Proof
from core.work.repositories import folders, worker_mirrors

log = logging.getLogger(__name__)

ERRAND = "check"
LOOK_SECONDS = 1
AVOIDED_SECONDS = 3600
_BUILDERS_LABELS = "SELECT DISTINCT machine FROM role WHERE workspace = $1 AND kind = 'builder'"


@dataclass(frozen=True)
class _Job:
    kind: Literal["prove", "judge", "screen"]
    commit: str
    base: str
    plan: Plan
    accepted: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Answer:
    result: Result
    proof: Proof | None = None


_JOB, _ANSWER = TypeAdapter(_Job), TypeAdapter(_Answer)

_running: Counter[int | None] = Counter()
"""By worker; None stands for this machine."""
_avoided_until: dict[tuple[Path, int], float] = {}
"""By a source's mirror, and a worker."""
_seen_here: defaultdict[Path, set[str]] = defaultdict(set)
"""By a source's mirror: what fails without the change on this machine too."""


async def prove(context: CheckContext, commit: str, base: str, plan: Plan) -> tuple[Result, Proof]:
    answer = await _anywhere(context, _Job("prove", commit, base, plan))
    assert answer.proof
    return answer.result, answer.proof


async def judge(context: CheckContext, commit: str, base: str, plan: Plan) -> Result:
    return (await _anywhere(context, _Job("judge", commit, base, plan))).result


async def screen(context: CheckContext, commit: str, base: str, plan: Plan, accepted: set[str]) -> Result:
    return (await _anywhere(context, _Job("screen", commit, base, plan, tuple(accepted)))).result


async def run_for_main(
    machine: Machine, _: Path, source: int, job: object, *, waited: float, needs_sandbox: bool
) -> object:
    """On a worker: the errand."""
    if not machine.runner.sandboxed and (needs_sandbox or not machine.is_trusted):
        raise Refusal("It runs commands with no sandbox.")
    home, wanted = machine.settings.home, _JOB.validate_python(job)
    own, *others = await sources.headed_by(await Source.get(source))
    await worker_mirrors.bring(home, own, [wanted.commit, wanted.base])
    for other in others:
        await worker_mirrors.refresh(home, other)
    folder = folders.checks_for_main(home) / secrets.token_hex(4)
    try:
        context = CheckContext(machine, [own, *others], folder, place=time.monotonic() - waited)
        return asdict(await _here(context, wanted))
    finally:
        await asyncio.shield(folders.remove(folder))


async def _anywhere(context: CheckContext, job: _Job) -> _Answer:
    theirs, mirror = None, context.mirror.path
    worker = _least_busy(context, await _able(context)) if job.plan != Plan() and not context.mends_base else None
    if worker:
        with _counted(worker.id):
            theirs = await _on(worker, context, job)
        if theirs and not _may_be_the_machines(theirs.result, _seen_here[mirror]):
            return theirs
    with _counted(None):
        ours = await _here(context, job)
    _seen_here[mirror] |= _excused(ours.result)
    if worker and theirs and _gist(theirs.result) != _gist(ours.result):
        _avoid(worker, context, f"Something fails only there. {theirs.result.report[:600]}")
    return ours


async def _here(context: CheckContext, job: _Job) -> _Answer:
    if job.kind == "prove":
        return _Answer(*await prover.prove(context, job.commit, job.base, job.plan))
    if job.kind == "screen":
        return _Answer(await blame.screen(context, job.commit, job.base, job.plan, set(job.accepted)))
    return _Answer(await blame.judge(context, job.commit, job.base, job.plan))


async def _on(worker: Worker, context: CheckContext, job: _Job) -> _Answer | None:
    """None if it has gone away, or cannot."""
    asking = asyncio.create_task(
        errands.ask(
            ERRAND,
            of_worker=worker.id,
            source=context.source.id,
            job=json.loads(json.dumps(asdict(job), default=str)),
            waited=time.monotonic() - context.place,
            needs_sandbox=context.machine.runner.sandboxed,
        )
    )
    try:
        while not asking.done():
            await asyncio.wait([asking], timeout=LOOK_SECONDS)
            if not (asking.done() or await worker.is_present()):
                await errands.withdraw_from(worker.id)
                return None
        return _ANSWER.validate_python(asking.result())
    except Refusal as refusal:
        if await worker.is_present():
            _avoid(worker, context, str(refusal))
        return None
    finally:
        asking.cancel()
        await asyncio.wait([asking])


async def _able(context: CheckContext) -> list[Worker]:
    """Checks run only where builders may, and here if they use a service of this machine."""
    source, environment = context.source, context.source.environment
    known = [each for each in await workers.every() if each.slots and each.checks]
    if not known or environment.ports or environment.teardown or environment.one_at_a_time:
        return []
    if any(is_loopback(f"//{host}") for host in (await rules.allow_list(source.workspace, source.id)).allowed):
        return []
    labels = [label for (label,) in await fetch(_BUILDERS_LABELS, source.workspace)]
    return [
        worker
        for worker in known
        if all(map(worker.has_label, labels))
        and _avoided_until.get((context.mirror.path, worker.id), 0) < time.monotonic()
        and await worker.is_present()
    ]


def _least_busy(context: CheckContext, able: list[Worker]) -> Worker | None:
    """A worker sooner than this machine, which also has the chat."""
    worker = min(able, key=lambda each: _running[each.id] / each.checks, default=None)
    own_load = _running[None] / check_slots.shared(context.machine.settings.checks_at_once).size
    return worker if worker and _running[worker.id] / worker.checks <= own_load else None


def _may_be_the_machines(result: Result, seen_here: set[str]) -> bool:
    return result.needs_a_person or not _excused(result) <= seen_here


def _excused(result: Result) -> set[str]:
    """What is not held against a change that has passed, since the base fails it too."""
    if result.failed:
        return set()
    return {*result.old_failures, *(kind for kind, report in result.extras.items() if report)}


def _gist(result: Result) -> tuple[bool, set[str]]:
    return result.needs_a_person, _excused(result)


def _avoid(worker: Worker, context: CheckContext, why: str) -> None:
    log.warning("The worker %s gets no checks of %s for an hour. %s", worker.name, context.source.name, why)
    _avoided_until[context.mirror.path, worker.id] = time.monotonic() + AVOIDED_SECONDS


@contextmanager
def _counted(worker_id: int | None) -> Iterator[None]:
    _running[worker_id] += 1
    try:
        yield
    finally:
        _running[worker_id] -= 1
