"""Setting and removing watchdogs. What lies beyond an agent's own rights takes a card."""

import json
import math
from dataclasses import dataclass, replace
from typing import Any

from core.base.sandbox import watchdog_probes
from core.base.sandbox.machine import Machine
from core.base.store.presence_connection import signal
from core.base.store.rows import now
from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.base.system.text import well_formed
from core.control.actions.act_result import ActResult
from core.control.actions.automation import watchdog_look
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.automation import watchdogs
from core.team.automation.watchdogs import KINDS, MOST_OF_AN_AGENT, MOST_OF_PEOPLE, Kind, Watchdog
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.messages.cards import Card
from core.team.permissions.rights import ALLOW, DENY, FULL_RIGHTS, Actor, as_actor, as_agent, as_person
from core.team.turns.leases import Lease
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread

LONGEST_TEXT = 2000
LOOK_SECONDS = 5
COMMAND_SECONDS = 60
YEAR_MINUTES = 366 * 24 * 60


@dataclass(frozen=True)
class Watch:
    kind: Kind
    target: str
    pattern: str = ""
    silence: float = 0
    """Minutes."""
    note: str = ""
    repeats: bool = False
    every: int = 0
    """Seconds between two looks; 0 for the usual."""


async def set_for_person(
    person: Person, thread: Thread, watch: Watch, settings: Settings, wakes: str = ""
) -> ActResult[Watchdog]:
    """`wakes` names an agent. With none it only tells the thread, and so never costs anything."""
    async with as_person(person, thread.workspace, "owner" if watch.kind == "command" else "approver"):
        agent = (await agents.named(thread.workspace, wakes)).id if wakes else None
    dog = await _with_first_look(settings, _draft(watch, thread, agent=agent, person=person.id))
    hint = await outside(watchdog_look.hint, settings, dog)
    async with as_person(person, thread.workspace, "approver"):
        await _store(dog)
    return ActResult(dog, f"{await summary(dog)} {hint}".strip())


async def set_for_agent(machine: Machine, lease: Lease, watch: Watch) -> ActResult[Watchdog | None]:
    """The facts are None when an owner has been asked. Call this through `in_one_transaction`."""
    agent, thread = lease.agent, await Thread.get(lease.turn.thread)
    dog = _draft(watch, thread, agent=agent.id, issue=agent.issue, is_own=True, sandboxed=machine.runner.sandboxed)
    async with as_agent(lease):
        await _require_room(dog)
        try:
            if watch.kind == "command":
                await watchdog_look.require_leave_to_run(machine, dog)
            await _store(await _with_first_look(machine.settings, dog))
        except watchdog_look.OutOfReach:
            await _ask(machine, lease, dog, watch)
            return ActResult(None, "That takes an owner's yes, and they have a card.")
    return ActResult(dog, await summary(dog))


async def decided(ask: Ask, person: Person) -> None:
    agent, watch = await Agent.get(ask.agent), Watch(**json.loads(ask.subject))
    news = f"Your watchdog on {watch.target}: {ask.outcome}."
    if ask.is_yes and watch.kind != "command" and not person.operator:
        raise Refusal("That is outside the workspace, so only whoever runs this installation can allow it.")
    if ask.is_yes:
        own: dict[str, Any] = {"agent": agent.id, "issue": ask.issue, "is_own": True, "sandboxed": ask.sandboxed}
        dog = _draft(watch, await Thread.get(ask.thread), person=person.id, **own)
        await _store(dog)
    await mail.send(agent, "decision", news, thread=ask.thread, issue=ask.issue, wakes=not ask.is_yes)


async def remove(actor: Actor, workspace_id: int, number: int) -> ActResult[None]:
    async with as_actor(actor, workspace_id, "approver"):
        dog = await watchdogs.numbered(workspace_id, number)
        if isinstance(actor, Lease) and not (dog.is_own and dog.agent == actor.agent.id):
            raise Refusal(f"Watchdog {number} is not yours.")
        await watchdogs.forget(dog)
    return ActResult(None, f"Removed watchdog {dog.id}.")


async def summary(dog: Watchdog) -> str:
    then = f"wakes {(await Agent.get(dog.agent)).name}" if dog.agent else "tells you"
    how_often = "each time" if dog.repeats else "once"
    return f"Watchdog {dog.id} waits for {dog.waits_for}, and {then} {how_often}."


def _draft(watch: Watch, thread: Thread, **owner: Any) -> Watchdog:
    watch = replace(watch, target=watch.target.strip(), note=watch.note.strip())
    if watch.kind not in KINDS or not watch.target:
        raise Refusal(f"Say what to watch: one of {', '.join(KINDS)}, and which.")
    if max(len(watch.target), len(watch.note)) > LONGEST_TEXT or watch.target != well_formed(watch.target):
        raise Refusal(f"What is watched, and the note, are plain text of {LONGEST_TEXT:,} characters at most.")
    if watch.pattern and watch.kind not in ("log", "command"):
        raise Refusal("A pattern is for a log or a command.")
    if not (math.isfinite(watch.silence) and 0 <= watch.silence <= YEAR_MINUTES):
        raise Refusal("A silence is a number of minutes, up to a year's.")
    if watch.every and not LOOK_SECONDS <= watch.every <= 86_400:
        raise Refusal(f"Looks are from {LOOK_SECONDS} seconds to a day apart.")
    watchdog_probes.matcher(watch.pattern)
    values: dict[str, Any] = vars(watch) | {
        "every": watch.every or (COMMAND_SECONDS if watch.kind == "command" else LOOK_SECONDS)
    }
    if watch.kind == "event":
        values["target"] = " ".join(watch.target.lower().split())
    return Watchdog(workspace=thread.workspace, thread=thread.id, created=now(), stirred=now(), **values, **owner)


async def _with_first_look(settings: Settings, dog: Watchdog) -> Watchdog:
    """So that what cannot be watched is refused now, and nothing that happens from now is missed."""
    if dog.kind != "command":
        dog.state = json.dumps((await outside(watchdog_look.look_without_running, settings, dog)).state)
    return dog


async def _store(dog: Watchdog) -> None:
    await _require_room(dog)
    await dog.save()
    await signal(watchdogs.CHANGED, dog.id)


async def _require_room(dog: Watchdog) -> None:
    present = await watchdogs.of(dog.workspace)
    if not dog.is_own:
        if sum(not each.is_own for each in present) >= MOST_OF_PEOPLE:
            raise Refusal(f"People can set {MOST_OF_PEOPLE} watchdogs in a workspace: remove one first.")
        return
    own = [f"{each.id} ({each.waits_for})" for each in present if each.is_own and each.agent == dog.agent]
    if len(own) + len(await asks.open_for(await Agent.get(dog.agent), "watchdog")) >= MOST_OF_AN_AGENT:
        raise Refusal(f"An agent has {MOST_OF_AN_AGENT} watchdogs at most. Remove one of these: {'; '.join(own)}.")


async def _ask(machine: Machine, lease: Lease, dog: Watchdog, watch: Watch) -> None:
    agent, shown = lease.agent, dog.target
    text = "That is outside what it may see, and it will be shown what is found there."
    if dog.kind == "command":
        network = "with no network" if dog.issue else "with the network"
        text = f"It runs every {dog.every} s" + (
            f", in the sandbox, {network}." if dog.sandboxed else f". {FULL_RIGHTS}"
        )
    elif dog.kind != "process":
        shown = str(await watchdog_look.place_of(machine.settings.home, dog, is_operator=True))
    lasts = "until it is removed" if dog.repeats else "until it has happened once"
    card = Card(
        f"{agent.name} wants to watch a {dog.kind}",
        (ALLOW, DENY),
        f"It waits for {dog.waits_for}, {lasts}. {text}",
        shown,
    )
    subject = json.dumps(vars(replace(watch, target=shown)))
    await asks.raise_ask(
        agent.workspace,
        dog.thread,
        "watchdog",
        card,
        subject=subject,
        agent=agent.id,
        issue=agent.issue,
        sandboxed=dog.sandboxed,
    )
