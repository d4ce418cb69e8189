"""Setting, changing and removing heartbeats and routines. The CEO can only propose one."""

import dataclasses
import hashlib
import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from core.base.jobs import cron
from core.base.store.database import fetch
from core.base.store.rows import now
from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.act_result import ActResult
from core.control.actions.automation import schedule_skip, schedule_takers, schedule_text
from core.team.agents import chart
from core.team.agents.agents import Agent
from core.team.automation import schedules
from core.team.automation.schedules import Schedule, ScheduleFields
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.permissions.rights import as_agent, as_person
from core.team.turns.leases import Lease
from core.team.workspace import events, quiet_hours
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.work.issues import templates
from core.work.issues.fields import valid_title

MOST_SCHEDULES = 50
MOST_OPEN_PROPOSALS = 5
LONGEST_ON_CARD = 2000


@dataclass(frozen=True)
class Made:
    schedule: Schedule
    secret: str
    """A webhook's. It is shown this once, after the sentence."""


async def add(
    person: Person, thread: Thread, wanted: ScheduleFields, secret: str = "", *, settings: Settings | None = None
) -> ActResult[Made]:
    """A webhook lets the outside start work, so only an owner makes one."""
    heads = await outside(schedule_skip.marks, thread.workspace)
    async with as_person(person, thread.workspace, "owner" if wanted.hook else "approver"):
        await _require_room(thread.workspace)
        values = _columns(_checked(wanted)) | schedule_takers.named(await chart.load(thread.workspace), wanted).columns
        moment = now()
        schedule = await Schedule.add(
            workspace=thread.workspace,
            thread=thread.id,
            person=person.id,
            checked=moment,
            seen=moment,
            heads=heads,
            **values,
        )
        if wanted.hook:
            return await _with_secret(schedule, secret, settings)
        return ActResult(Made(schedule, ""), await schedule_text.summary(schedule))


async def edit(
    person: Person, workspace_id: int, number: int, changes: Mapping[str, Any], settings: Settings | None = None
) -> ActResult[Made]:
    """`changes` has some of the `ScheduleFields`. A webhook keeps its address, and its secret unless its kind changes.

    Whoever changes it stands for it from then. One that had switched itself off is on again.
    """
    if not changes:
        raise Refusal("Say what to change.")
    async with as_person(person, workspace_id, "approver"):
        schedule, team = await schedules.numbered(workspace_id, number), await chart.load(workspace_id)
        present = await schedules.fields_of(schedule)
        wanted = _checked(_with_changes(present, changes))
        async with as_person(person, workspace_id, "owner" if present.hook or wanted.hook else "approver"):
            await schedule.change(person=person.id, **_columns(wanted))
        if "who" in changes or wanted.kind != present.kind:
            await schedule.change(**schedule_takers.named(team, wanted).columns)
        await schedule_takers.of(team, schedule)
        if schedule.problem or (wanted.cron, wanted.zone) != (present.cron, present.zone):
            await schedule.change(checked=now(), enabled=schedule.enabled or bool(schedule.problem), problem="")
        if wanted.hook and wanted.hook != present.hook:
            return await _with_secret(schedule, "", settings)
        if not wanted.hook:
            await schedule.change(key="", secret="")
        return ActResult(Made(schedule, ""), await schedule_text.summary(schedule))


async def new_secret(person: Person, workspace_id: int, number: int, settings: Settings) -> ActResult[Made]:
    async with as_person(person, workspace_id, "owner"):
        schedule = await schedules.numbered(workspace_id, number)
        if not schedule.hook:
            raise Refusal(f"{schedule.label} has no webhook.")
        return await _with_secret(schedule, "", settings)


async def switch(person: Person, workspace_id: int, number: int, *, on: bool) -> ActResult[Schedule]:
    """The times at which it was off are not made up for. Whoever switches it on stands for it from then."""
    async with as_person(person, workspace_id, "approver"):
        schedule = await schedules.numbered(workspace_id, number)
        if on and not schedule.enabled:
            async with as_person(person, workspace_id, "owner" if schedule.hook else "approver"):
                await schedule_takers.of(await chart.load(workspace_id), schedule)
                await schedule.change(checked=now(), problem="", person=person.id)
        await schedule.change(enabled=on)
    return ActResult(schedule, await schedule_text.summary(schedule))


async def remove(person: Person, workspace_id: int, number: int) -> ActResult[None]:
    async with as_person(person, workspace_id, "approver"):
        schedule = await schedules.numbered(workspace_id, number)
        await fetch("DELETE FROM schedule WHERE id = $1", schedule.id)
    return ActResult(None, f"Removed {schedule.label}.")


async def propose(lease: Lease, wanted: ScheduleFields) -> Card:
    async with as_agent(lease, "manager") as workspace:
        if sum(ask.kind == "schedule" for ask in await asks.open_in(workspace.id)) >= MOST_OPEN_PROPOSALS:
            raise Refusal(f"{MOST_OPEN_PROPOSALS} schedules are waiting for an answer already. Propose no more.")
        if len(wanted.text) > LONGEST_ON_CARD:
            raise Refusal(f"The person has to read the task on a card: {LONGEST_ON_CARD:,} characters at most.")
        await _require_room(workspace.id)
        taker = schedule_takers.named(await chart.load(workspace.id), wanted)
        wanted = dataclasses.replace(_checked(wanted), who=taker.name)
        asker = await Person.get(lease.turn.person) if lease.turn.person else None
        zone = await quiet_hours.zone_for(asker, workspace.id, wanted.zone)
        times = ", ".join(quiet_hours.when(each, zone) for each in cron.times(wanted.cron, zone, now(), 3))
        lines = [f"{cron.in_words(wanted.cron)}, in {zone}.", f"Next: {times}.", schedule_text.what_it_does(wanted)]
        options = Option("set", "Set it", "Set"), Option("decline", "No", "Declined")
        card = Card("Run this on a schedule?", options, "\n".join(lines), code=wanted.text)
        as_shown = {"zone": getattr(zone, "key", ""), "agent": taker.columns["agent"]}  # whoever presses, and when
        subject = json.dumps(vars(wanted) | as_shown)
        await asks.raise_ask(workspace.id, lease.turn.thread, "schedule", card, subject=subject)
    return card


async def decided(ask: Ask, person: Person) -> None:
    if ask.is_yes:
        shown = json.loads(ask.subject)
        if agent_id := shown.pop("agent", None):
            agent = await Agent.get(agent_id)
            if agent.retired:
                raise Refusal(f"{agent.name} is no longer on the team: decline this, and ask for another.")
            shown["who"] = agent.name
        made = await add(person, await Thread.get(ask.thread), ScheduleFields(**shown))
        await events.emit(ask.thread, "progress", f"{made.facts.schedule.label} is set. /schedules changes it.")


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _checked(wanted: ScheduleFields) -> ScheduleFields:
    if bool(wanted.cron) == bool(wanted.hook) or (wanted.hook and wanted.kind != "routine"):
        raise Refusal("Give it one trigger: a cron line or, for a routine, a POST or a GitHub webhook.")
    if wanted.kind == "heartbeat" and not wanted.text.strip():
        raise Refusal("Say what is to be done each time.")
    fields = templates.fields_in(wanted.title, wanted.text) if wanted.kind == "routine" else []
    if len(wanted.text) > templates.LONGEST_TEMPLATE or len(fields) > templates.MOST_FIELDS:
        raise Refusal(
            f"The text takes {templates.LONGEST_TEMPLATE:,} characters and {templates.MOST_FIELDS} fields at most."
        )
    if fields and not wanted.hook:
        raise Refusal(f"Only a webhook can fill in {{{{{fields[0]}}}}}. On a schedule there is {{{{date}}}}.")
    names = re.split(r"[\s,]+", wanted.events.strip(" ,").lower())
    if wanted.events and not (wanted.hook == "github" and all(re.fullmatch(r"\w+(\.\w+)?", each) for each in names)):
        raise Refusal("Events are for a GitHub webhook, and are written like issues.opened or push.")
    return dataclasses.replace(
        wanted,
        cron=wanted.cron and cron.valid(wanted.cron),
        zone=wanted.zone and quiet_hours.read_zone(wanted.zone),
        title=valid_title(wanted.title) if wanted.kind == "routine" else "",
        text=wanted.text.strip(),
        always=wanted.always or wanted.kind == "routine",
        events=" ".join(names),
    )


async def _require_room(workspace_id: int) -> None:
    if len(await schedules.of(workspace_id)) >= MOST_SCHEDULES:
        raise Refusal(f"A workspace has at most {MOST_SCHEDULES} heartbeats and routines: remove one first.")


def _columns(wanted: ScheduleFields) -> dict[str, Any]:
    return {name: getattr(wanted, name) for name in schedules.FIELD_TYPES}


def _with_changes(present: ScheduleFields, changes: Mapping[str, Any]) -> ScheduleFields:
    """A new trigger takes the old one's place."""
    wanted = dataclasses.replace(present, **changes)
    if (wanted.kind == "routine") != (present.kind == "routine"):
        raise Refusal("A heartbeat cannot become a routine, nor a routine a heartbeat: set a new one.")
    if changes.get("cron") and not changes.get("hook"):
        wanted = dataclasses.replace(wanted, hook="")
    if changes.get("hook") and not changes.get("cron"):
        wanted = dataclasses.replace(wanted, cron="")
    if wanted.hook != "github" and "events" not in changes:
        wanted = dataclasses.replace(wanted, events="")
    if present.kind == "improve" and "who" not in changes:
        wanted = dataclasses.replace(wanted, who="")
    return wanted


async def _with_secret(schedule: Schedule, chosen: str, settings: Settings | None) -> ActResult[Made]:
    if chosen and not re.fullmatch(r"[!-~]{16,200}", chosen):
        raise Refusal("A secret takes 16 to 200 plain characters, with no spaces.")
    secret = chosen or secrets.token_urlsafe(24)
    await schedule.change(
        key=schedule.key or secrets.token_hex(8), secret=digest_of(secret) if schedule.hook == "post" else secret
    )
    sentence = f"{await schedule_text.summary(schedule)}\n\n{schedule_text.about_secret(schedule, settings)}"
    return ActResult(Made(schedule, secret), sentence)
