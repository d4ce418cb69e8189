"""Keeps the watchdogs looking, and lets each bark once things have settled. No model is called until it does."""

import json
from datetime import timedelta
from functools import partial

from core.base.jobs.lanes import Lanes
from core.base.sandbox.machine import Machine
from core.base.sandbox.watchdog_probes import Observation
from core.base.store.presence_connection import Presence
from core.base.store.rows import now
from core.base.system import backoff, sleep_clock
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.actions.automation import watchdog_look
from core.team.agents.agents import Agent
from core.team.automation import watchdogs
from core.team.automation.watchdogs import Watchdog
from core.team.limits import loop_breaker
from core.team.messages import mail
from core.team.messages.mail import Mail
from core.team.workspace import events, untrusted
from core.team.workspace.workspaces import Workspace, changing
from core.work.issues.issues import Issue

SETTLE = timedelta(seconds=10)
LONGEST_UNSETTLED = timedelta(minutes=2)
FIRST_GAP, LONGEST_GAP = timedelta(minutes=1), timedelta(hours=1)
"""Between two barks. It doubles for as long as they keep coming."""
LONGEST_NEWS = 4000
LONGEST_NOTICE = 600


async def keep_watch(machine: Machine, presence: Presence) -> None:
    """Runs until it is cancelled. With no watchdog it does nothing at all."""
    with presence.watch(watchdogs.CHANGED) as changed:
        async with Lanes(partial(patrol, machine)) as lanes:
            for dog in await Watchdog.query("SELECT * FROM watchdog"):
                lanes.nudge(dog.id)
            while True:
                lanes.nudge(await changed.get())


async def patrol(machine: Machine, dog_id: int) -> float | None:
    """One look. Returns when to take the next."""
    if (dog := await watchdogs.find(dog_id)) is None:
        return None
    agent = await Agent.get(dog.agent) if dog.agent else None
    if await _is_orphaned(dog, agent):
        await _end(dog, agent, "" if dog.is_own else "The agent that it wakes has retired.")
        return None
    worker_id = agent.worker if agent and dog.is_own and not dog.person and dog.kind != "event" else None
    if agent and worker_id and not agent.placed:
        await _end(dog, agent, "The machine that it watched on has gone.")
        return None
    if worker_id != machine.worker or (await Workspace.get(dog.workspace)).paused or (agent and agent.paused_by):
        return float(dog.every)
    try:
        sight = await watchdog_look.look(machine, dog)
    except Refusal as refusal:
        await _end(dog, agent, str(refusal))
        return None
    if json.dumps(sight.state) != dog.state or sight.news or await _is_due(dog):
        await _take_in(dog, agent, sight)
    return min(dog.every, SETTLE.total_seconds()) if dog.news and dog.kind != "command" else float(dog.every)


async def _take_in(dog: Watchdog, agent: Agent | None, sight: Observation) -> None:
    async with changing(dog.workspace) as workspace:
        if workspace.paused or not await watchdogs.find(dog.id):
            return
        await dog.change(state=json.dumps(sight.state), **{"stirred": now()} if sight.news else {})
        if sight.news and not dog.silence:
            news = dog.news if dog.news.endswith(sight.news) else f"{dog.news}\n{sight.news}".strip()
            await dog.change(news=clip(news, LONGEST_NEWS), news_since=dog.news_since or now())
        if await _is_due(dog):
            await _bark(dog, agent)
        if dog.kind == "process" and not (sight.state or dog.news):
            await watchdogs.forget(dog)


async def _is_due(dog: Watchdog) -> bool:
    """A silence is told once. Other news waits until it has settled, and until the last has been read."""
    moment = now()
    if dog.silence:
        is_told = dog.barked and dog.barked >= dog.stirred
        allowed = timedelta(minutes=dog.silence, seconds=sleep_clock.slept_since(dog.stirred))
        is_ripe = not is_told and moment - dog.stirred >= allowed
    else:
        is_settled = dog.kind in ("command", "process") or moment - dog.stirred >= SETTLE
        is_ripe = bool(dog.news) and (is_settled or moment - dog.news_since >= LONGEST_UNSETTLED)
    gap = backoff.seconds(dog.streak, first=FIRST_GAP.total_seconds(), longest=LONGEST_GAP.total_seconds())
    if not is_ripe or (dog.barked and (moment - dog.barked).total_seconds() < gap):
        return False
    last = await Mail.get(dog.mail) if dog.mail else None
    return not (last and last.wakes and not last.handled)


async def _bark(dog: Watchdog, agent: Agent | None) -> None:
    head = f"Watchdog {dog.id} saw {dog.waits_for}. {dog.note}".strip()
    if agent:
        seen = f"\n\n{untrusted.WARNING}\n{untrusted.marked(dog.news, LONGEST_NEWS)}" if dog.news else ""
        await dog.change(
            mail=(await _wake(dog, agent, head + seen + ("\n\nIt is now removed." if not dog.repeats else ""))).id
        )
    else:
        await events.emit(dog.thread, "notice", f"{head}\n{clip(dog.news, LONGEST_NOTICE)}".strip())
    is_streak = dog.barked and now() - dog.barked < 2 * LONGEST_GAP
    await dog.change(news="", news_since=None, barked=now(), streak=min(dog.streak + 1, 10) if is_streak else 0)
    if not dog.repeats:
        await watchdogs.forget(dog)


async def _end(dog: Watchdog, agent: Agent | None, why: str) -> None:
    """Whoever set it is told, so that they do not wait for ever."""
    async with changing(dog.workspace):
        if why and await watchdogs.find(dog.id):
            news = f"Watchdog {dog.id}, which waited for {dog.waits_for}, is removed. {why}"
            await (_wake(dog, agent, news) if agent and dog.is_own else events.emit(dog.thread, "notice", news))
        await watchdogs.forget(dog)


async def _wake(dog: Watchdog, agent: Agent, body: str) -> Mail:
    """Behind a stuck issue's card it only leaves word."""
    is_stuck = dog.issue and (await Issue.get(dog.issue)).is_stuck
    origin = loop_breaker.OWN_WATCHDOG if dog.is_own else ""
    return await mail.send(
        agent, "watchdog", body, thread=dog.thread, issue=dog.issue, origin=origin, wakes=not is_stuck
    )


async def _is_orphaned(dog: Watchdog, agent: Agent | None) -> bool:
    issue = await Issue.get(dog.issue) if dog.issue else None
    has_left = agent and issue and agent.issue != issue.id and not issue.is_worked_on_by(agent.id)
    return bool((agent and agent.retired) or (issue and issue.is_closed) or has_left)
