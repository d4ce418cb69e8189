"""Keeps each workspace in touch with its mail hub. A workspace that has joined none costs nothing."""

import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from core.base.jobs.lanes import Lanes
from core.base.store.presence_connection import Presence
from core.base.system import backoff
from core.base.system.refusal import Refusal
from core.control.actions.messages import hub_member_acts
from core.control.triggers import hub_inbox, hub_outbox
from core.team.messages import hub_contacts
from core.team.messages.hub_contacts import HubLink
from core.team.workspace import events, threads
from core.team.workspace.workspaces import changing

POLL_SECONDS = 25
SHORTEST_POLL = 1
LONGEST_PAUSE = 30
TOLD_AFTER = 120
"""Failures in a row, which is about an hour."""


async def keep_in_touch(home: Path, presence: Presence) -> None:
    """Runs until it is cancelled. Only the one `up` of a database calls this."""
    failures: Counter[int] = Counter()

    async def listen(hub_id: int) -> float | None:
        if not (hub := await HubLink.get(hub_id)).joined:
            return None
        began = time.monotonic()
        try:
            await collect(hub, 0 if failures[hub_id] else POLL_SECONDS)
        except Refusal as refusal:
            failures[hub_id] += 1
            await _note_problem(hub, str(refusal), tell=failures[hub_id] == TOLD_AFTER)
            return backoff.seconds(failures[hub_id] - 1, first=2, longest=LONGEST_PAUSE)
        del failures[hub_id]
        await _note_problem(hub, "")
        errands.nudge(hub_id)
        return max(0, began + SHORTEST_POLL - time.monotonic())

    with presence.watch(hub_contacts.TOPIC) as stirred:
        async with Lanes(partial(_run_errands_of, home)) as errands, Lanes(listen) as listening:
            for hub in await HubLink.query("SELECT * FROM hub_link WHERE joined"):
                stirred.put_nowait(hub.id)
            while True:
                errands.nudge(hub_id := await stirred.get())
                listening.nudge(hub_id)


async def collect(hub: HubLink, seconds: float) -> None:
    """One poll."""
    async with hub_member_acts.client(hub) as calls:
        news = await calls.poll(seconds)
        if not (news.messages or news.receipts):
            return
        async with changing(hub.workspace):
            if not (await HubLink.get(hub.id)).joined:
                return
            for envelope in news.messages:
                await hub_inbox.store(hub, envelope)
            for receipt in news.receipts:
                await hub_outbox.note(hub, receipt)
        if news.messages:
            await calls.acknowledge([envelope.id for envelope in news.messages])


async def run_errands(home: Path, hub: HubLink) -> None:
    """Whatever the tables show to be due."""
    await hub_inbox.ask_what_waits(hub)
    async with hub_member_acts.client(hub) as calls:
        await hub_outbox.send_waiting(home, hub, calls)
        await hub_inbox.deliver(home, hub, calls)
        await hub_inbox.send_receipts(hub, calls)


async def _run_errands_of(home: Path, hub_id: int) -> None:
    """Each poll that works nudges this, so it needs no retry of its own."""
    if (hub := await HubLink.get(hub_id)).joined:
        with suppress(Refusal):
            await run_errands(home, hub)


async def _note_problem(hub: HubLink, problem: str, *, tell: bool = False) -> None:
    if problem != hub.problem or tell:
        async with changing(hub.workspace):
            await hub.change(problem=problem)
            if tell:
                await events.emit(await threads.home(hub.workspace), "notice", f"{problem} Mail waits meanwhile.")
