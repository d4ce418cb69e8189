"""An agent's conversations as our own records have them, whichever engine held them."""

from dataclasses import dataclass
from datetime import datetime

from core.base.store.database import fetch_value
from core.base.system.refusal import Refusal
from core.team.agents.agents import Agent
from core.team.messages.mail import Mail
from core.team.turns import conversations
from core.team.turns.call_ledger import Call
from core.team.turns.conversations import Conversation
from core.team.turns.leases import Turn
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace

MOST_TURNS = 500
TURNS = """
    SELECT * FROM turn WHERE agent = $1 AND created > $2 AND created < coalesce($3::timestamptz, 'infinity')
        AND id >= $4 AND ($5 OR coalesce(issue, 0) = $6)
    ORDER BY id DESC LIMIT $7"""
LAST_RESET = """
    SELECT coalesce(max(ended), 'epoch') FROM conversation WHERE agent = $1 AND ending = 'reset'"""


@dataclass(frozen=True)
class Exchange:
    """One turn. `calls` are those that had an effect."""

    turn: Turn
    mail: list[Mail]
    calls: list[Call]


async def listing(person: Person, agent: Agent) -> list[Conversation]:
    await people.require(person, await Workspace.get(agent.workspace), "member")
    return await conversations.of(agent.id)


async def read(person: Person, agent: Agent, number: int) -> tuple[Conversation, list[Exchange]]:
    """By its place in `listing`, from 1."""
    found = await listing(person, agent)
    if not 0 < number <= len(found):
        raise Refusal(f"{agent.name} has no conversation number {number}: it has had {len(found)}.")
    chosen = found[number - 1]
    issue_id = chosen.desk if any(each.desk for each in found) else None
    following = next((each.first_turn for each in found[number:] if each.desk == chosen.desk), None)
    before = (await Turn.get(following)).created if following else None
    return chosen, await _exchanges(agent.id, issue_id, agent.created, before, chosen.first_turn, MOST_TURNS)


def facts(conversation: Conversation) -> dict[str, object]:
    return {
        "began": conversation.created.astimezone().isoformat(" ", "minutes"),
        "account": conversation.account,
        "model": conversation.model,
        "tokens": conversation.tokens,
        "ended": conversations.ENDINGS.get(conversation.ending, ""),
    }


def lines(conversation: Conversation, exchanges: list[Exchange]) -> list[tuple[str, str]]:
    """Who or what spoke, and the text."""
    found = [("summary", conversation.summary)]
    for each in exchanges:
        found += [(mail.sender or "pocketcrew", mail.body) for mail in each.mail]
        found += [*((call.tool, call.result or "") for call in each.calls), ("answer", each.turn.answer)]
    return [line for line in found if line[1]]


async def since_reset(agent_id: int, issue_id: int | None, limit: int) -> list[Exchange]:
    """The latest, oldest first. With no `issue_id`, on any issue."""
    return await _exchanges(agent_id, issue_id, await fetch_value(LAST_RESET, agent_id), None, 0, limit)


async def _exchanges(
    agent_id: int, issue_id: int | None, after: datetime, before: datetime | None, first_turn: int, limit: int
) -> list[Exchange]:
    turns = await Turn.query(TURNS, agent_id, after, before, first_turn, issue_id is None, issue_id or 0, limit)
    found = {turn.id: Exchange(turn, [], []) for turn in reversed(turns)}
    for each in await Mail.query("SELECT * FROM mail WHERE turn = ANY($1) ORDER BY id", list(found)):
        found[each.turn].mail.append(each)
    for call in await Call.query(
        "SELECT * FROM call WHERE agent = $1 AND turn = ANY($2) ORDER BY id", agent_id, list(found)
    ):
        found[call.turn].calls.append(call)
    return [each for each in found.values() if each.mail or each.calls or each.turn.answer]
