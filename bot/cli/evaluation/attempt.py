"""One model's attempt at one task: the request goes to a CEO, and we stand in for the person."""

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path

from bot.cli.evaluation import tasks
from bot.cli.evaluation.tasks import Task
from core.base.engines.common.protocol import Account
from core.base.sandbox.machine import Machine
from core.base.system.text_length import one_line
from core.control.actions import ask_effects
from core.control.actions.admin import budget_acts, source_acts
from core.control.actions.admin.budget_acts import Scope
from core.control.actions.agents import pause_acts
from core.control.actions.messages import person_messages
from core.control.reports import cost_reports
from core.team.agents import agents
from core.team.limits import usage
from core.team.limits.amounts import Unit
from core.team.messages import asks, mail, questions
from core.team.messages.asks import Ask
from core.team.turns import leases
from core.team.workspace import threads
from core.team.workspace.events import Event
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import changing
from core.work.issues import issues

LOOK_SECONDS = 0.25
LONGEST_REASON = 300
ON_YOUR_OWN = "Use your own judgement, and go ahead."
APPROVED = ("merge", "plan", "engine")
"""The person has said yes to the engine at the terminal."""
HOPELESS = ("stuck", "limit", "login", "base", "commands")


@dataclass(frozen=True)
class Limits:
    usd: float
    tokens: float
    minutes: float


@dataclass(frozen=True)
class Result:
    task: str
    merged: bool
    passed: bool
    """Whether it was merged, and passes the hidden checks."""
    reason: str
    """Why not."""
    seconds: float
    requests: int
    tokens: int
    usd: float | None
    estimated_requests: int


async def attempt(
    machine: Machine, person: Person, account: Account, task: Task, limits: Limits, folder: Path
) -> Result:
    await tasks.lay_out(task, folder)
    workspace_id = await _arrange(machine, person, account, limits, folder)
    began, thread = time.monotonic(), await Thread.get(await threads.home(workspace_id))
    await person_messages.say(person, thread, " ".join(task.request.split()))
    reason = await _follow(person, thread, began + limits.minutes * 60)
    seconds = time.monotonic() - began
    await pause_acts.pause(person, workspace_id)
    await pause_acts.stop(person, workspace_id)
    if merged := bool(await issues.where(workspace_id, "landed <> ''")):
        fault = await tasks.fault_in(task, folder, machine.runner)
        reason = fault and f"It fails the hidden checks: {fault.removeprefix('AssertionError: ')}."
    spent = await cost_reports.total(workspace_id, usage.EVER)
    usd = None if spent.unpriced_requests else spent.usd or 0.0
    tokens, reason = spent.input_tokens + spent.output_tokens, one_line(reason, LONGEST_REASON)
    figures = round(seconds, 1), spent.requests, tokens, usd, spent.estimated_requests
    return Result(task.name, merged, merged and not reason, reason, *figures)


async def _arrange(machine: Machine, person: Person, account: Account, limits: Limits, folder: Path) -> int:
    source = await source_acts.adopt_folder(person, machine.settings.home, folder, None, setup="", check=tasks.CHECK)
    for role in await agents.roster(source.workspace):
        await role.change(account=account.name, model=account.model)
    most: dict[Unit, float | None] = {"usd": limits.usd, "tokens": limits.tokens}
    for scope in (Scope("day"), Scope("week")):  # the day's alone would begin anew at midnight
        await budget_acts.set_limits(person, source.workspace, scope, most)
    return int(source.workspace)


async def _follow(person: Person, thread: Thread, deadline: float) -> str:
    """Until nothing more will happen. Returns why nothing was merged, if that turns out to be so."""
    while time.monotonic() < deadline:
        await asyncio.sleep(LOOK_SECONDS)
        async with changing(thread.workspace):
            said = await Event.objects().where(Event.thread == thread.id).order_by(Event.id, ascending=False)
            waiting = await asks.open_in(thread.workspace)
            if trouble := next((event.text for event in said if event.kind == "trouble"), ""):
                return trouble.partition(" Nothing is lost")[0]
            for ask in waiting:
                if ask.kind == "budget":
                    return "It reached its budget."
                if ask.kind in HOPELESS:
                    return f"{ask.card.title}: {ask.card.text}"
            if waiting:
                await _answer(person, waiting[0])
            elif not await _is_moving(thread.workspace):
                last_words = next((event.text for event in said if event.kind == "reply"), "")
                return "The team stopped with nothing merged." + (f" It said: {last_words}" if last_words else "")
    return "It ran out of time."


async def _answer(person: Person, ask: Ask) -> None:
    """Whatever would widen an agent's reach is refused."""
    yes, *others = ask.card.options
    if ask.kind == "question":
        option = questions.IN_OWN_WORDS
    else:
        option = yes if ask.kind in APPROVED else next((each for each in others if not each.also_yes), yes)
    await ask_effects.decide(person, ask, option, ON_YOUR_OWN if option.needs_words else "")


async def _is_moving(workspace_id: int) -> bool:
    for agent in await agents.active(workspace_id):
        if await leases.running(agent.id) or await mail.will_wake(agent.id):
            return True
    return bool(await issues.where(workspace_id, "step <> '' AND status <> 'blocked'"))
