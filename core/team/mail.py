"""Mail: the only thing that wakes an agent. It waits until a model has seen it, so a turn that dies loses none."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from piccolo.columns import BigInt, Boolean, Text

from core.base.jobs.queue import enqueue
from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link, optional
from core.base.system.refusal import Refusal
from core.team import leases
from core.team.leases import Turn
from core.team.org import Agent
from core.team.people import Person
from core.team.threads import Thread

TURN_JOB = "turn"
LONGEST_BODY = 500_000

Kind = Literal["message", "task", "review", "report", "decision", "continuation", "stop", "note"]


class Mail(Row):
    recipient = link(Agent)
    thread = link(Thread)
    kind = Text()
    sender = Text()
    body = Text()
    attachments = Text()
    """Paths in the workspace's folder of files, one a line."""
    from_agent = link(Agent, null=True)
    person = link(Person, null=True)
    """Who is waiting for an answer to it."""
    ask = optional(BigInt)
    origin = Text()
    """Names the chat message that it came from, so that an edit finds it."""
    wakes = Boolean()
    """Otherwise it is read along with the next mail that does."""
    handled = Boolean()
    turn = link(Turn, null=True)

    rules = (
        "CREATE INDEX mail_waiting ON mail (recipient, id) WHERE NOT handled",
        "CREATE INDEX mail_origin ON mail (origin) WHERE origin <> ''",
        "CREATE INDEX mail_turn ON mail (turn) WHERE turn IS NOT NULL",
        "CREATE INDEX mail_from_agent ON mail (from_agent) WHERE from_agent IS NOT NULL",
    )


AWAITS_AN_ANSWER = """
    SELECT EXISTS (
        SELECT FROM mail LEFT JOIN turn ON turn.id = mail.turn
        WHERE from_agent = $1 AND (wakes AND NOT handled OR turn.id IS NOT NULL AND turn.ended IS NULL)
    )"""


async def send(
    recipient: Agent,
    kind: Kind,
    body: str,
    *,
    sender: Agent | Person | None = None,
    thread: int | None = None,
    person: int | None = None,
    ask: int | None = None,
    wakes: bool = True,
    origin: str = "",
    attachments: Sequence[Path] = (),
) -> Mail:
    """With no sender, it is from pocketcrew itself."""
    if sender and len(body) > LONGEST_BODY:
        raise Refusal(f"That is {len(body):,} characters, and the limit is {LONGEST_BODY:,}: put it in a file instead.")
    mail = await Mail.add(
        recipient=recipient.id,
        thread=thread or recipient.thread,
        kind=kind,
        body=body,
        attachments="\n".join(map(str, attachments)),
        sender=sender.name if sender else "",
        from_agent=sender.id if isinstance(sender, Agent) else None,
        person=person,
        ask=ask,
        wakes=wakes,
        origin=origin,
    )
    if wakes:
        await nudge(recipient.id)
    return mail


async def nudge(agent_id: int) -> None:
    await enqueue(TURN_JOB, agent_id)


async def waiting(agent_id: int) -> list[Mail]:
    return await Mail.query("SELECT * FROM mail WHERE recipient = $1 AND NOT handled ORDER BY id", agent_id)


async def will_wake(agent_id: int) -> bool:
    return any(mail.wakes for mail in await waiting(agent_id))


async def recipients_to_wake() -> list[int]:
    rows = await fetch("SELECT recipient FROM mail WHERE wakes AND NOT handled GROUP BY recipient ORDER BY min(id)")
    return [row[0] for row in rows]


async def mark_handled(ids: Collection[int], turn_id: int | None) -> None:
    if ids:
        await fetch("UPDATE mail SET handled = true, turn = $2 WHERE id = ANY($1)", list(ids), turn_id)


async def handled_in(turn_id: int) -> list[Mail]:
    return await Mail.query("SELECT * FROM mail WHERE turn = $1 ORDER BY id", turn_id)


async def in_hand(agent_id: int) -> list[Mail]:
    """What its running turn has read, and what is waiting."""
    turn = await leases.running(agent_id)
    return (await handled_in(turn.id) if turn else []) + await waiting(agent_id)


async def last_from(origin: str) -> Mail | None:
    sql = "SELECT * FROM mail WHERE origin = $1 AND origin <> '' ORDER BY id DESC LIMIT 1"
    return await Mail.first(sql, origin)


async def hush(agent_id: int) -> None:
    """Keep the agent's waiting mail from waking it."""
    await fetch("UPDATE mail SET wakes = false WHERE recipient = $1 AND NOT handled", agent_id)


async def awaits_an_answer(agent_id: int) -> bool:
    """Whether a mail that this agent sent has yet to be dealt with."""
    return bool(await fetch_value(AWAITS_AN_ANSWER, agent_id))
