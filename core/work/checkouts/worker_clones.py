"""A worker's copies of issues' clones: getting one, storing its work, and clearing it away."""

import asyncio
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from core.base.jobs import errands
from core.base.sandbox.runner import Outcome
from core.base.store.database import fetch
from core.base.system import atomic_files
from core.base.system.refusal import Refusal
from core.team.agents.workers import Worker
from core.team.permissions import rights
from core.team.turns.leases import Lease, LeaseLost
from core.team.workspace.workspaces import changing
from core.work.checkouts import worker_loans
from core.work.checkouts.checkouts import NOTHING_TO_DO
from core.work.checkouts.clones import Clone
from core.work.issues import record
from core.work.issues.issues import Issue
from core.work.repositories import folders, mirrors

# One statement, so that no workspace is locked while a large bundle crosses the network.
STORE = """
    UPDATE loan SET bundle = $3 WHERE token = $1 AND EXISTS (SELECT FROM turn WHERE id = $2 AND ended IS NULL FOR SHARE)
    RETURNING id"""


@dataclass(frozen=True)
class _Held:
    """What is noted beside a copy, where no command can write."""

    token: str
    base: str
    stored: str
    """The snapshot that the main machine has."""


async def borrow(clone: Clone, lease: Lease) -> Outcome:
    """Make the copy the current one, unless it is. Returns how any set-up went."""
    if (held := _held(clone)) and held.token == await worker_loans.token_of(clone.issue.id):
        return NOTHING_TO_DO
    if held and not await _put_aside(clone, held):
        held = None
    _note(clone, None)  # from here to the end, a kill leaves a copy that is made anew
    base, outcome = clone.issue.base, NOTHING_TO_DO
    may_set_up = rights.may_run_commands(clone.machine, clone.source)
    if not held:
        await clone.create(base)
        outcome = await clone.set_up(untouched_at=base) if may_set_up else outcome
    with _scratch(clone) as bundle:
        token = await errands.ask("clone", into=bundle, turn=lease.turn.id)
        stored = await clone.restore(bundle)
    if held and held.base != base and may_set_up:
        outcome = await clone.set_up_after_move(base)
    _note(clone, _Held(token, base, stored))
    return outcome


async def store(clone: Clone, lease: Lease, *, anyway: bool = False) -> None:
    """Put the copy's work in Postgres, if it has changed. A turn that was lost stores nothing.

    `anyway` does not trust our note of what Postgres has, which a restore from a backup makes untrue.
    """
    if (held := _held(clone)) is None:
        raise LeaseLost
    with _scratch(clone) as bundle:
        if work := await clone.snapshot(bundle, unless="" if anyway else held.stored):
            if not await fetch(STORE, held.token, lease.turn.id, await asyncio.to_thread(bundle.read_bytes)):
                raise LeaseLost
            _note(clone, replace(held, stored=work))


async def clear_away(clone: Clone) -> None:
    """Of a closed issue. Work that only this machine has stays, and the issue says where."""
    await clone.checkout.tear_down()
    if (held := _held(clone)) and await _put_aside(clone, held) and await _at(clone, held).has_commits_aside():
        await _keep_whole(clone, held, "It has commits on other branches, or in a stash.")
    await folders.remove(folders.workspace_of(clone.machine.settings.home, clone.issue))


async def _put_aside(clone: Clone, held: _Held) -> bool:
    """Save what was never stored. False if that took the whole copy."""
    mirror = mirrors.mirror_of(clone.machine.settings.home, clone.source)
    with _scratch(clone) as bundle:
        try:
            if not (work := await _at(clone, held).snapshot(bundle, unless=held.stored)):
                return True
        except Refusal as refusal:
            await _keep_whole(clone, held, str(refusal))
            return False
        await mirror.run("bundle", "unbundle", str(bundle))
    await mirror.run("update-ref", f"refs/heads/{(branch := f'unstored-{work[:10]}')}", work)
    await _tell(
        clone, f"had work that it could not store in time. There, `git fetch '{mirror.path}' {branch}` gets it."
    )
    _note(clone, replace(held, stored=work))
    return True


async def _keep_whole(clone: Clone, held: _Held, why: str) -> None:
    (kept := clone.machine.settings.home / "kept").mkdir(exist_ok=True)
    kept = clone.folder.rename(kept / f"{clone.folder.name}-{clone.issue.number}-{held.token}")
    await _tell(clone, f"keeps its clone in {kept}. {why}")


def _at(clone: Clone, held: _Held) -> Clone:
    """The issue may have moved to another base since."""
    return replace(clone, issue=Issue.of({"id": clone.issue.id, "number": clone.issue.number, "base": held.base}))


async def _tell(clone: Clone, news: str) -> None:
    async with changing(clone.issue.workspace):
        await record.add(clone.issue, f"The worker {(await Worker.get(clone.machine.worker or 0)).name} {news}")


def _held(clone: Clone) -> _Held | None:
    is_there = _note_of(clone).exists() and clone.folder.exists()
    return _Held(**json.loads(_note_of(clone).read_text())) if is_there else None


def _note(clone: Clone, held: _Held | None) -> None:
    if held is None:
        _note_of(clone).unlink(missing_ok=True)
    else:
        atomic_files.write(_note_of(clone), json.dumps(asdict(held)))


def _note_of(clone: Clone) -> Path:
    return clone.folder.with_name(f".{clone.folder.name}.borrowed")


@contextmanager
def _scratch(clone: Clone) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=clone.folder.parent) as folder:
        yield Path(folder, "work.bundle")
