"""A clone that is lent to a worker, as the main machine sees it.

Every step uses the main machine's clone. While a builder on a worker has a copy, the loan's row holds that copy's last
stored state, so the work can be taken back whether or not the worker is there.
"""

import asyncio
import secrets
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from piccolo.columns import Bytea, Text

from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link
from core.team.turns.leases import Lease
from core.work.checkouts.clones import Clone
from core.work.issues.issues import Issue

_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


class Loan(Row):
    issue = link(Issue)
    token = Text()
    """Known to the one copy that may be stored here."""
    bundle = Bytea()
    """Empty until the copy has changed."""

    rules = ("CREATE UNIQUE INDEX loan_issue ON loan (issue)",)


async def token_of(issue_id: int) -> str | None:
    token: str | None = await fetch_value("SELECT token FROM loan WHERE issue = $1", issue_id)
    return token


@asynccontextmanager
async def up_to_date(clone: Clone) -> AsyncIterator[None]:
    """Within it, the clone holds what its worker last stored."""
    async with _locks.setdefault(clone.issue.id, asyncio.Lock()):
        stored = await fetch_value("SELECT bundle FROM loan WHERE issue = $1", clone.issue.id)
        if stored and clone.issue.base:
            if not clone.folder.exists():
                await clone.create(clone.issue.base)
            with tempfile.NamedTemporaryFile(dir=clone.folder.parent, buffering=0) as bundle:
                await asyncio.to_thread(Path(bundle.name).write_bytes, stored)
                await clone.restore(Path(bundle.name))
        yield


async def reclaim(clone: Clone) -> None:
    """Before the main machine uses the clone. Its builder's turn has been ended by then."""
    async with up_to_date(clone):
        await fetch("DELETE FROM loan WHERE issue = $1", clone.issue.id)


async def lend(clone: Clone, lease: Lease, bundle: Path) -> str:
    """Write the clone's state to `bundle`, and return the new loan's token."""
    async with up_to_date(clone):
        await clone.snapshot(bundle)
        async with lease.writing():
            await fetch("DELETE FROM loan WHERE issue = $1", clone.issue.id)
            return str((await Loan.add(issue=clone.issue.id, token=secrets.token_hex(8))).token)
