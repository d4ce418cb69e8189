"""A workspace's watchdogs."""

from dataclasses import dataclass
from datetime import datetime

from core.control.actions.automation import watchdog_acts
from core.team.agents.agents import Agent
from core.team.automation import watchdogs
from core.team.automation.watchdogs import Watchdog
from core.team.workspace.people import Person

NO_WATCHDOGS = "Nothing is watched."


@dataclass(frozen=True)
class WatchdogFacts:
    number: int
    kind: str
    target: str
    pattern: str
    silence_minutes: float
    repeats: bool
    set_by: str
    wakes: str | None
    last_bark: datetime | None
    summary: str


async def watchdogs_of(workspace_id: int) -> list[WatchdogFacts]:
    return [await watchdog_facts(each) for each in await watchdogs.of(workspace_id)]


async def watchdog_facts(dog: Watchdog) -> WatchdogFacts:
    wakes = (await Agent.get(dog.agent)).name if dog.agent else None
    set_by = str(wakes if dog.is_own else (await Person.get(dog.person)).name)
    summary = await watchdog_acts.summary(dog)
    return WatchdogFacts(
        dog.id, dog.kind, dog.target, dog.pattern, dog.silence, dog.repeats, set_by, wakes, dog.barked, summary
    )
