"""Asks: everything that waits for a person. An ask has no deadline and is decided once."""

import hashlib
import secrets
from datetime import datetime
from typing import Literal

from piccolo.columns import BigInt, Boolean, Text

from core.base.store.database import fetch_value
from core.base.store.presence_connection import signal
from core.base.store.rows import Row, link, optional
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.team.agents.agents import Agent
from core.team.messages.cards import Card, Option
from core.team.workspace import events
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace

CLOSED = "ask_closed"
LONGEST_ANSWER_SHOWN = 150

Kind = Literal[
    "permission",
    "host",
    "question",
    "limit",
    "budget",
    "schedule",
    "watchdog",
    "goal",
    "login",
    "engine",
    "machine",
    "commands",
    "new_commands",
    "base",
    "extras",
    "merge",
    "stash",
    "review",
    "stranger",
    "stuck",
    "team",
    "role",
    "credits",
    "plan",
    "urgent",
    "skill",
    "outsider",
    "exchange",
]


class Ask(Row):
    workspace = link(Workspace)
    thread = link(Thread)
    kind = Text()
    agent = link(Agent, null=True)
    issue = optional(BigInt)
    subject = Text()
    """Exactly what a yes is for: a command, a commit."""
    fingerprint = Text()
    card_data = Text()
    token = Text()
    """Goes into its buttons, so that a card from another database cannot decide an ask that has the same id."""
    urgent = Boolean()
    """Whether it makes a sound in quiet hours too."""
    sandboxed = Boolean()
    """Whether a permission's card said that the command runs in the sandbox."""
    reminded = Boolean()
    state = Text(default="open")
    choice = Text()
    words = Text()
    decided_by = link(Person, null=True)
    outcome = Text()
    spent = Boolean()
    """Whether a permission's answer has been used."""

    rules = (
        "CREATE UNIQUE INDEX ask_open_once ON ask (workspace, fingerprint) WHERE state = 'open'",
        "CREATE INDEX ask_agent ON ask (agent) WHERE NOT spent",
        "CREATE INDEX ask_issue ON ask (issue) WHERE issue IS NOT NULL",
        "ALTER TABLE ask ADD CONSTRAINT known_state CHECK (state IN ('open', 'decided', 'withdrawn'))",
        "ALTER TABLE ask ADD CONSTRAINT decided_by_a_person CHECK ((state = 'decided') = (decided_by IS NOT NULL))",
        """CREATE FUNCTION refuse_second_decision() RETURNS trigger LANGUAGE plpgsql AS
           $$ BEGIN RAISE 'ask % is closed', OLD.id USING ERRCODE = 'check_violation'; END $$""",
        """CREATE TRIGGER ask_decided_once BEFORE UPDATE OF state, choice, words, decided_by ON ask
           FOR EACH ROW WHEN (OLD.state <> 'open') EXECUTE FUNCTION refuse_second_decision()""",
    )

    @property
    def card(self) -> Card:
        return Card.load(self.card_data)

    @property
    def is_yes(self) -> bool:
        first, *others = self.card.options
        return self.choice in (first.key, *(option.key for option in others if option.also_yes))


async def raise_ask(
    workspace_id: int,
    thread: int,
    kind: Kind,
    card: Card,
    *,
    subject: str = "",
    agent: int | None = None,
    issue: int | None = None,
    urgent: bool = False,
    sandboxed: bool = False,
) -> Ask:
    """Asking what is already being asked gives the ask that is open."""
    fingerprint = hashlib.sha256(ascii((kind, agent, issue, subject)).encode()).hexdigest()
    for ask in await open_in(workspace_id):
        if ask.fingerprint == fingerprint:
            return ask
    ask = await Ask.add(
        workspace=workspace_id,
        thread=thread,
        kind=kind,
        agent=agent,
        issue=issue,
        subject=subject,
        fingerprint=fingerprint,
        card_data=card.dump(),
        token=secrets.token_hex(4),
        urgent=urgent,
        sandboxed=sandboxed,
    )
    await events.emit(thread, "ask", ask=ask.id)
    return ask


async def redraw(ask: Ask, card: Card, *, asks_anew: bool) -> None:
    """It stays open. When it asks something new, the buttons that are already out must not answer that."""
    await ask.change(card_data=card.dump(), token=secrets.token_hex(4) if asks_anew else ask.token)
    await events.emit(ask.thread, "ask_changed", ask=ask.id)


async def decide(ask: Ask, person: Person, option: Option, words: str) -> None:
    require_open(ask)
    outcome = f"{option.chosen} by {person.name}" + (f": {words}" if words else "")
    await _close(ask, state="decided", choice=option.key, words=words, decided_by=person.id, outcome=outcome)


async def add_outcome(ask: Ask, outcome: str) -> None:
    """What came of its answer, which its card then shows too, in place of what was last said of that."""
    answer = ask.outcome.partition("\n")[0]
    await ask.change(outcome=f"{one_line(answer, LONGEST_ANSWER_SHOWN)}\n{outcome}")
    await events.emit(ask.thread, "ask_changed", ask=ask.id)


async def closed_at(ask: Ask) -> datetime:
    sql = "SELECT created FROM event WHERE thread = $1 AND kind = 'ask_closed' AND ask = $2 ORDER BY id DESC LIMIT 1"
    closed: datetime = await fetch_value(sql, ask.thread, ask.id) or ask.created
    return closed


def require_open(ask: Ask) -> None:
    if ask.state != "open":
        raise Refusal(f"That is already settled. {ask.outcome}")


async def withdraw(asks: list[Ask], why: str) -> None:
    for ask in asks:
        await _close(ask, state="withdrawn", outcome=f"Withdrawn: {why}")


async def find(ask_id: int) -> Ask | None:
    return await Ask.first("SELECT * FROM ask WHERE id = $1", ask_id) if abs(ask_id) < 2**63 else None


async def open_in(workspace_id: int) -> list[Ask]:
    return await Ask.query("SELECT * FROM ask WHERE workspace = $1 AND state = 'open' ORDER BY id", workspace_id)


async def settled_in(workspace_id: int, limit: int) -> list[Ask]:
    """The latest to have been raised, newest first."""
    sql = "SELECT * FROM ask WHERE workspace = $1 AND state <> 'open' ORDER BY id DESC LIMIT $2"
    return await Ask.query(sql, workspace_id, limit)


async def last_decided(issue_id: int, kind: Kind) -> Ask | None:
    sql = "SELECT * FROM ask WHERE issue = $1 AND kind = $2 AND state = 'decided' ORDER BY id DESC LIMIT 1"
    return await Ask.first(sql, issue_id, kind)


async def latest_about(issue_id: int, kind: Kind) -> Ask | None:
    return await Ask.first("SELECT * FROM ask WHERE issue = $1 AND kind = $2 ORDER BY id DESC LIMIT 1", issue_id, kind)


async def open_for(agent: Agent, *kinds: Kind) -> list[Ask]:
    found = await Ask.query("SELECT * FROM ask WHERE agent = $1 AND NOT spent AND state = 'open'", agent.id)
    return [ask for ask in found if not kinds or ask.kind in kinds]


async def open_about(workspace_id: int, issue_id: int, *kinds: Kind) -> list[Ask]:
    return [ask for ask in await open_in(workspace_id) if ask.issue == issue_id and (not kinds or ask.kind in kinds)]


async def _close(ask: Ask, **values: object) -> None:
    await ask.change(**values)
    await events.emit(ask.thread, "ask_closed", ask=ask.id)
    await signal(CLOSED, ask.id)
