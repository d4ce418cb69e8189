"""Turn rows. An open row is its agent's lease: there is one at most, and each write of the turn checks it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from piccolo.columns import BigInt, Boolean, DoublePrecision, Text, Timestamptz

from core.base.store.database import fetch_value
from core.base.store.presence_connection import signal
from core.base.store.rows import Row, link, now, optional
from core.base.system import sleep_clock
from core.team.agents.agents import Agent, Role
from core.team.workspace import drafts
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace, changing

STARTED = "turn_started"
REVOKED = "turn_revoked"

Outcome = Literal["answered", "parked", "held", "failed", "interrupted", "stopped"]


class Turn(Row):
    agent = link(Agent)
    thread = link(Thread)
    person = link(Person, null=True)
    """Who is waiting for this turn's answer, if anyone is."""
    issue = optional(BigInt)
    holder = BigInt()
    """The presence of the process that runs it."""
    engine = Text()
    account = Text()
    answer = Text()
    ended = optional(Timestamptz)
    outcome = Text()
    drafted = Boolean()
    active = Timestamptz()
    """Its last sign of life, so that the hours after a kill are not counted as its minutes."""
    slept = DoublePrecision()
    """The seconds until then for which its machine was asleep, which are not counted either."""
    in_flight = Boolean()
    """Whether it has passed the gate for a request whose usage is not known yet."""
    activity = Text()
    """What it is doing, in a few words of ours; empty if it is only known to be at work."""

    rules = (
        "CREATE UNIQUE INDEX turn_one_at_a_time ON turn (agent) WHERE ended IS NULL",
        "CREATE INDEX turn_agent ON turn (agent, id)",
        "CREATE INDEX turn_active ON turn (active)",
        "CREATE INDEX turn_issue ON turn (issue) WHERE issue IS NOT NULL",
    )


class LeaseLost(Exception):
    """The turn was stopped or taken for dead, and may write nothing more."""


@dataclass(frozen=True)
class Lease:
    """An agent as an actor."""

    turn: Turn
    agent: Agent
    role: Role

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Workspace]:
        async with changing(self.agent.workspace) as workspace:
            if not await fetch_value("SELECT ended IS NULL FROM turn WHERE id = $1", self.turn.id):
                raise LeaseLost
            yield workspace


async def take(
    agent: Agent, role: Role, *, thread: int, person: int | None, holder: int, engine: str = "", account: str = ""
) -> Lease:
    where = {"holder": holder, "engine": engine, "account": account}
    topic = STARTED if person else ""
    turn = await Turn.add(topic, agent=agent.id, thread=thread, person=person, issue=agent.issue, active=now(), **where)
    return Lease(turn, agent, role)


async def draft(lease: Lease, text: str) -> None:
    async with lease.writing():
        if not lease.turn.drafted:
            await lease.turn.change(drafted=True)
        await drafts.replace(lease.turn.thread, lease.turn.id, lease.agent.name, text)


async def note_activity(lease: Lease, activity: str) -> None:
    await fetch_value("UPDATE turn SET activity = $2 WHERE id = $1 AND activity <> $2", lease.turn.id, activity)


async def end(turn: Turn, outcome: Outcome, *, replied: bool = False, answer: str = "") -> None:
    """`replied` says that a reply in the turn's thread takes the place of its draft."""
    alive = (
        {}
        if outcome in ("interrupted", "stopped")
        else {"active": now(), "slept": sleep_clock.slept_since(turn.created)}
    )
    await turn.change(ended=now(), outcome=outcome, answer=answer, **alive)
    if turn.drafted:
        await drafts.close(turn.thread, turn.id, replied=replied)


async def revoke(agent_id: int) -> bool:
    """End the agent's turn from outside it. Its process hears of that and ends the engine."""
    turn = await running(agent_id)
    if turn:
        await end(turn, "stopped")
        await signal(REVOKED, turn.id)
    return turn is not None


async def running(agent_id: int) -> Turn | None:
    return await Turn.first("SELECT * FROM turn WHERE agent = $1 AND ended IS NULL", agent_id)


async def latest(agent_id: int, issue_id: int | None = None) -> Turn | None:
    """Of all its turns, or of those on that issue."""
    sql = "SELECT * FROM turn WHERE agent = $1 AND ($2::bigint IS NULL OR issue = $2) ORDER BY id DESC LIMIT 1"
    return await Turn.first(sql, agent_id, issue_id)


async def has_finished_since(agent_id: int, turn_id: int) -> bool:
    """Whether that turn, or one after it, came to a proper end."""
    sql = "SELECT EXISTS (SELECT FROM turn WHERE agent = $1 AND id >= $2 AND outcome IN ('answered', 'stopped'))"
    return bool(await fetch_value(sql, agent_id, turn_id))


async def start_of_latest(agent_id: int, count: int) -> datetime | None:
    """When the first of its last `count` turns began."""
    sql = "SELECT min(created) FROM (SELECT created FROM turn WHERE agent = $1 ORDER BY id DESC LIMIT $2) AS latest"
    started: datetime | None = await fetch_value(sql, agent_id, count)
    return started


async def running_on(issue_id: int) -> list[Turn]:
    return await Turn.query("SELECT * FROM turn WHERE issue = $1 AND ended IS NULL ORDER BY id", issue_id)


async def every_running() -> list[Turn]:
    return await Turn.query("SELECT * FROM turn WHERE ended IS NULL")
