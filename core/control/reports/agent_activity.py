"""An agent's activity: what it has been told, what it did about that, and how full its conversation is."""

from dataclasses import dataclass
from datetime import datetime

from core.team.agents.agents import Agent
from core.team.messages.mail import Mail
from core.team.turns import call_log, conversations
from core.team.turns.call_log import Deed
from core.team.turns.leases import Turn
from core.team.workspace import attachment_files

TURNS_AT_ONCE = 8
MOST_CALLS = 300


@dataclass(frozen=True)
class Read:
    sender: str
    is_person: bool
    kind: str
    body: str
    attachments: list[str]


@dataclass(frozen=True)
class Done:
    words: str
    tool: str
    arguments: str
    result: str | None
    failed: bool


@dataclass(frozen=True)
class Entry:
    key: str
    time: datetime
    read: Read | None = None
    done: Done | None = None


@dataclass(frozen=True)
class Account:
    """Of one turn."""

    turn: int
    began: datetime
    outcome: str
    """Empty while it runs."""
    entries: list[Entry]
    answer: str


async def conversation(agent: Agent, before: int = 0) -> list[Account]:
    """Its latest turns, or those before that one, oldest first."""
    sql = "SELECT * FROM turn WHERE agent = $1 AND ($2::numeric = 0 OR id < $2::numeric) ORDER BY id DESC LIMIT $3"
    turns = (await Turn.query(sql, agent.id, before, TURNS_AT_ONCE))[::-1]
    entries: dict[int, list[Entry]] = {turn.id: [] for turn in turns}
    for each in await Mail.query("SELECT * FROM mail WHERE turn = ANY($1) ORDER BY id", list(entries)):
        entries[each.turn].append(as_entry(each))
    for call in await call_log.latest_in(entries, MOST_CALLS):
        entries[call.turn].append(_of_call(call))
    return [
        Account(turn.id, turn.created, turn.outcome, sorted(entries[turn.id], key=lambda each: each.time), turn.answer)
        for turn in turns
    ]


def as_entry(mail: Mail) -> Entry:
    is_person = bool(mail.sender and not mail.from_agent)
    read = Read(mail.sender or "pocketcrew", is_person, mail.kind, mail.body, attachment_files.names(mail.attachments))
    return Entry(f"m{mail.id}", mail.created, read=read)


async def context_used(agent: Agent) -> tuple[int, int]:
    """The tokens of its present conversation, and the window's if that is known."""
    found = await conversations.current(agent.id, agent.issue or 0) or await conversations.current(agent.id, 0)
    return (found.tokens, found.window_tokens) if found else (0, 0)


def _of_call(call: Deed) -> Entry:
    return Entry(
        f"d{call.id}", call.created, done=Done(call.words, call.tool, call.arguments, call.result, call.failed)
    )
