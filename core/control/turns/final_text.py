"""Where an agent's final text goes, people aside: to whoever asked it something, to the record, or up the chain."""

from datetime import datetime

from core.base.system.text_length import clip
from core.control.actions.issues import issue_spawn
from core.control.actions.knowledge import memory_acts
from core.team.agents.agents import Agent
from core.team.automation import watchdogs
from core.team.messages import asks, mail
from core.team.messages.mail import Mail
from core.team.permissions import rights
from core.team.turns.leases import Lease
from core.work.issues import record
from core.work.issues.issues import Issue

LONGEST = 100_000
NO_ANSWER = "I read your mail, and ended my turn without an answer."


async def hand_in(lease: Lease, text: str, read: list[Mail], *, is_told: bool) -> None:
    """`is_told` says that a person got the text."""
    agent, kind = lease.agent, lease.role.kind
    answered = await _answer(lease, text)
    if kind == "manager":
        if agent.superior and text and not is_told and agent.superior not in answered:
            await _pass_up(lease, text, read)
    elif kind == "scout":
        if (agent.issue or not agent.permanent) and not await _has_asked_above(agent, agent.created):
            if await watchdogs.is_awaited_by(agent.id) or await asks.open_for(agent, "watchdog"):
                return
            await memory_acts.file_report(lease, text)
            await issue_spawn.report(lease, text)
    elif agent.issue:
        await rights.lapse_grants(agent.id)
        if text:
            await record.add(await Issue.get(agent.issue), text, agent.name)


async def _answer(lease: Lease, text: str) -> set[int]:
    """Nobody waits for ever: an agent that has not passed a question up answers it by ending its turn."""
    owed = {each.from_agent: each for each in await mail.awaited_of(lease.agent.id) if each.handled}
    due = {asker: asked for asker, asked in owed.items() if not await _has_asked_above(lease.agent, asked.created)}
    for asker, asked in due.items():
        is_held = asked.from_issue and (await Issue.get(asked.from_issue)).is_stuck
        body = clip(text, LONGEST) or NO_ANSWER
        await mail.send(
            await Agent.get(asker), "answer", body, sender=lease.agent, thread=asked.thread, wakes=not is_held
        )
    return set(due)


async def _has_asked_above(agent: Agent, since: datetime) -> bool:
    """Only above, so that no two agents can wait for each other."""
    upward = await mail.question_from(agent.id, agent.superior)
    asked = [*await asks.open_for(agent, "question", "credits", "host"), *filter(None, [upward])]
    return any(each.created >= since for each in asked)


async def _pass_up(lease: Lease, text: str, read: list[Mail]) -> None:
    """An outcome wakes its superior. A word that work has been handed out waits for the superior's next turn."""
    agent = lease.agent
    outcomes = [each for each in read if each.wakes and each.kind in ("done", "report", "answer")]
    is_news = any(each.from_agent != agent.superior and not each.person for each in outcomes)
    wakes = is_news and not await _has_asked_above(agent, lease.turn.created)
    superior = await Agent.get(agent.superior)
    kind: mail.Kind = "report" if wakes else "status"
    await mail.send(superior, kind, clip(text, LONGEST), sender=agent, thread=lease.turn.thread, wakes=wakes)
