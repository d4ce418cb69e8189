"""Watchdogs: something to wait for with no model, and whom to wake when it comes."""

from datetime import timedelta
from typing import Literal, get_args

from piccolo.columns import BigInt, Boolean, DoublePrecision, Integer, Text, Timestamptz

from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link, now, optional
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.team.agents.agents import Agent
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace

CHANGED = "watchdog"
MOST_OF_AN_AGENT = 8
MOST_OF_PEOPLE = 50
WORTH_WAITING = timedelta(hours=12)

Kind = Literal["file", "log", "process", "command", "event"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Watchdog(Row):
    workspace = link(Workspace)
    thread = link(Thread)
    agent = link(Agent, null=True)
    """Who is woken. With none, the thread gets a notice and no model is called."""
    is_own = Boolean()
    """Whether that agent set it."""
    issue = optional(BigInt)
    """The one that its agent was on when it was set, and with which it ends."""
    person = link(Person, null=True)
    """Who set or allowed it, and with whose rights it looks. With none, it has the agent's."""
    sandboxed = Boolean()
    """Whether its command was allowed only for running in the sandbox."""
    kind = Text()
    target = Text()
    pattern = Text()
    silence = DoublePrecision()
    """In minutes. With one, it barks when the thing has not happened for that long."""
    every = Integer()
    """Seconds between two looks."""
    note = Text()
    repeats = Boolean()
    state = Text()
    """What it last saw, as JSON, so that it finds what happened while we were down."""
    stirred = Timestamptz()
    """When the thing last happened."""
    news = Text()
    news_since = optional(Timestamptz)
    """What it has yet to tell, and since when."""
    barked = optional(Timestamptz)
    streak = Integer()
    mail = optional(BigInt)

    rules = ("CREATE INDEX watchdog_agent ON watchdog (agent)",)

    @property
    def waits_for(self) -> str:
        target, pattern = one_line(self.target, 200), one_line(self.pattern, 80)
        thing = {
            "file": f"a change to {target}",
            "log": f"a line {f'with {pattern} ' if pattern else ''}in {target}",
            "process": f"the end of process {target}",
            "command": f"{pattern or 'a change'} in the output of {target}",
            "event": f"the event {target}",
        }[self.kind]
        return f"{self.silence:g} minutes without {thing}" if self.silence else thing


AWAITED = "SELECT EXISTS (SELECT FROM watchdog WHERE agent = $1 AND is_own AND NOT repeats AND created > $2)"


async def of(workspace_id: int) -> list[Watchdog]:
    return await Watchdog.query("SELECT * FROM watchdog WHERE workspace = $1 ORDER BY id", workspace_id)


async def find(watchdog_id: int) -> Watchdog | None:
    return await Watchdog.first("SELECT * FROM watchdog WHERE id = $1::numeric", watchdog_id)


async def numbered(workspace_id: int, number: int) -> Watchdog:
    if (found := await find(number)) and found.workspace == workspace_id:
        return found
    raise Refusal(f"There is no watchdog {number}.")


async def forget(watchdog: Watchdog) -> None:
    await fetch("DELETE FROM watchdog WHERE id = $1", watchdog.id)


async def is_awaited_by(agent_id: int) -> bool:
    """One that never barks must not hide for ever that its agent has stalled."""
    return bool(await fetch_value(AWAITED, agent_id, now() - WORTH_WAITING))
