"""Mail: the only thing that wakes an agent. It waits until a model has seen it, so a turn that dies loses none."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from piccolo.columns import BigInt, Boolean, Text

from core.base.jobs.queue import enqueue
from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link, optional
from core.base.system.refusal import Refusal
from core.team.agents.agents import Agent
from core.team.messages import follow_ups
from core.team.turns import leases
from core.team.turns.leases import Turn
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread

TURN_JOB = "turn"
LONGEST_BODY = 500_000

Typed = Literal["message", "task", "done", "review_request", "review_result", "question", "answer", "status", "cancel"]
Kind = Typed | Literal["report", "decision", "continuation", "stop", "note", "heartbeat", "watchdog", "outside"]
"""Agents and people choose among the first sort, and only pocketcrew sends the rest."""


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
    issue = optional(BigInt)
    """Which one it is about. A hired builder, reviewer or scout reads it in that issue's conversation."""
    from_issue = optional(BigInt)
    """The one that its sender was on, and that a reply is about."""
    opener = optional(BigInt)
    """The first mail of the exchange in which it is a reply."""
    awaited = Boolean()
    """Whether the agent that sent it is still owed an answer."""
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
        "CREATE INDEX mail_awaited ON mail (recipient) WHERE awaited",
        "CREATE INDEX mail_said ON mail (thread, id) WHERE person IS NOT NULL",
        "CREATE INDEX mail_opener ON mail (opener) WHERE opener IS NOT NULL",
    )


AWAITS_AN_ANSWER = """
    SELECT EXISTS (
        SELECT FROM mail LEFT JOIN turn ON turn.id = mail.turn
        WHERE from_agent = $1 AND (awaited OR wakes AND NOT handled OR turn.id IS NOT NULL AND turn.ended IS NULL)
    )"""
IS_ANYTHING_LEFT = """
    SELECT EXISTS (SELECT FROM mail WHERE recipient = $1 AND wakes AND NOT handled)
        OR EXISTS (SELECT FROM turn WHERE agent = $1 AND ended IS NULL)"""
SETTLE = """
    UPDATE mail SET awaited = false WHERE recipient = $1 AND from_agent = $2 AND awaited AND handled RETURNING *"""
DROP_ABOUT = """
    UPDATE mail SET handled = person IS NULL AND (sender = '' OR kind IN ('review_result', 'decision')), issue = NULL
    WHERE recipient = $1 AND issue = $2 AND NOT handled"""
READ_AGAIN = """
    UPDATE mail SET handled = false, turn = NULL, issue = NULL WHERE handled AND id IN (
        SELECT id FROM mail WHERE recipient = $1 AND awaited AND issue = $2
        UNION SELECT id FROM mail WHERE turn = $3 AND (person IS NOT NULL OR awaited)
    )"""
REDIRECT = """
    UPDATE mail SET recipient = $2, issue = NULL, awaited = false,
        body = '(Written to ' || name || ', who has retired.) ' || body
    FROM agent WHERE agent.id = $1 AND recipient = $1 AND wakes AND NOT handled
        AND (person IS NOT NULL OR $3 AND kind IN ('report', 'done'))"""
IN_WORKSPACE = "SELECT mail.* FROM mail JOIN agent ON agent.id = recipient WHERE workspace = $1"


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
    issue: int | None = None,
    reply_to: Mail | None = None,
    awaited: bool = False,
) -> Mail:
    """With no sender, it is from pocketcrew itself. An agent's mail answers whatever the recipient had asked of it."""
    if sender and len(body) > LONGEST_BODY:
        raise Refusal(f"That is {len(body):,} characters, and the limit is {LONGEST_BODY:,}: put it in a file instead.")
    if (wakes or kind == "answer") and isinstance(sender, Agent):
        reply_to = next(filter(None, [reply_to, *await Mail.query(SETTLE, sender.id, recipient.id)]), None)
    if reply_to and reply_to.from_agent == recipient.id:
        issue = issue or reply_to.from_issue
    mail = await Mail.add(
        issue=issue or recipient.issue,
        from_issue=sender.issue if isinstance(sender, Agent) else None,
        opener=reply_to and (reply_to.opener or reply_to.id),
        awaited=awaited,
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
        await nudge(recipient.id, recipient.worker if recipient.placed else None)
        await note_follow_up(recipient, mail)
    return mail


async def note_follow_up(recipient: Agent, mail: Mail) -> None:
    """For mail that wakes. A continuation brings nothing new, so a restart takes no card away."""
    if mail.issue and mail.kind == "message" and mail.ask:
        await follow_ups.begin(recipient, mail.issue, "reply")
    elif mail.issue and mail.kind != "continuation":
        asks_for_nothing = not mail.sender or mail.kind == "question" or (mail.kind == "answer" and mail.from_agent)
        await follow_ups.begin(recipient, mail.issue, "question" if asks_for_nothing else "wish")


async def nudge(agent_id: int, worker_id: int | None = None) -> None:
    """A machine that gets the nudge of another's agent passes it on."""
    await enqueue(turn_job(worker_id), agent_id)


def turn_job(worker_id: int | None) -> str:
    return f"{TURN_JOB}.{worker_id}" if worker_id else TURN_JOB


async def waiting(agent_id: int) -> list[Mail]:
    return await Mail.query("SELECT * FROM mail WHERE recipient = $1 AND NOT handled ORDER BY id", agent_id)


async def will_wake(agent_id: int) -> bool:
    return any(mail.wakes for mail in await waiting(agent_id))


async def is_anything_left(agent_id: int) -> bool:
    """Mail that wakes it, or a turn that has not ended."""
    return bool(await fetch_value(IS_ANYTHING_LEFT, agent_id))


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


async def answer_in(thread_id: int, ask_id: int) -> None:
    """Whoever has just decided that ask, and is owed an answer, gets it where they are."""
    sql = "UPDATE mail SET thread = $1 WHERE ask = $2 AND kind = 'review_result' AND person IS NOT NULL AND NOT handled"
    await fetch(sql, thread_id, ask_id)


async def hush(agent_id: int) -> None:
    """Keep the agent's waiting mail from waking it, and anyone from waiting for its answer."""
    sql = "UPDATE mail SET wakes = wakes AND handled, awaited = false WHERE recipient = $1 AND (NOT handled OR awaited)"
    await fetch(sql, agent_id)


async def hush_about(agent_id: int, issue_id: int) -> None:
    sql = "UPDATE mail SET wakes = false WHERE recipient = $1 AND issue = $2 AND person IS NULL AND NOT handled"
    await fetch(sql, agent_id, issue_id)


async def drop_about(agent_id: int, issue_id: int, cut_turn: int | None = None) -> None:
    """It is off that issue, so our own mail about it is moot. What others wrote is read apart from any issue.

    So is, once more, what it had read there and not answered: in a turn that was cut short, a person's too.
    """
    await fetch(DROP_ABOUT, agent_id, issue_id)
    await fetch(READ_AGAIN, agent_id, issue_id, cut_turn)
    await fetch(
        "UPDATE mail SET awaited = false WHERE from_agent = $1 AND from_issue = $2 AND awaited", agent_id, issue_id
    )
    await nudge(agent_id)


async def awaits_an_answer(agent_id: int) -> bool:
    """Whether a mail that this agent sent has yet to be dealt with."""
    return bool(await fetch_value(AWAITS_AN_ANSWER, agent_id))


async def question_from(agent_id: int, other_id: int | None) -> Mail | None:
    """The latest to which that other agent owes it an answer."""
    sql = "SELECT * FROM mail WHERE recipient = $2 AND from_agent = $1 AND awaited ORDER BY id DESC LIMIT 1"
    return await Mail.first(sql, agent_id, other_id)


async def numbered(workspace_id: int, mail_id: int) -> Mail:
    if found := await Mail.first(f"{IN_WORKSPACE} AND mail.id = $2::numeric", workspace_id, mail_id):
        return found
    raise Refusal(f"There is no mail {mail_id}.")


async def exchange(mail: Mail) -> list[Mail]:
    """Its thread: the mail that opened it, and every reply."""
    return await Mail.query("SELECT * FROM mail WHERE $1 IN (id, opener) ORDER BY id", mail.opener or mail.id)


async def latest_of(agent: Agent, limit: int) -> list[Mail]:
    """To it and from it."""
    sql = "SELECT * FROM mail WHERE $1 IN (recipient, from_agent) ORDER BY id DESC LIMIT $2"
    return (await Mail.query(sql, agent.id, limit))[::-1]


async def redirect(agent_id: int, heir_id: int, *, outcomes_too: bool) -> None:
    """What people wrote to one agent, and it has not read, goes to another."""
    await fetch(REDIRECT, agent_id, heir_id, outcomes_too)
    await nudge(heir_id)


async def awaited_of(agent_id: int) -> list[Mail]:
    """What others wait for its answer to, read or not."""
    return await Mail.query("SELECT * FROM mail WHERE recipient = $1 AND awaited ORDER BY id", agent_id)


async def stop_awaiting(agent_id: int) -> None:
    await fetch("UPDATE mail SET awaited = false WHERE from_agent = $1 AND awaited", agent_id)
