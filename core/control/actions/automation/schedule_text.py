"""A heartbeat or a routine, in words."""

from core.base.jobs import cron
from core.base.system import web_address
from core.base.system.settings import Settings
from core.team.agents.agents import Agent
from core.team.automation import schedules
from core.team.automation.schedules import Schedule, ScheduleFields
from core.team.workspace import quiet_hours

WHEN_CHANGED = "It is skipped, at no cost, when nothing has changed since its last run."
TIMES_SHOWN = 3
TRIGGERS = {"post": "On a POST to {}", "github": "On a GitHub webhook to {}"}
SECRETS = {"post": "Send `Authorization: Bearer` and this token", "github": "Give GitHub this secret"}


async def summary(schedule: Schedule) -> str:
    zone, last = await schedules.zone_of(schedule), await schedules.last_firing(schedule)
    if schedule.hook:
        trigger = TRIGGERS[schedule.hook].format(schedule.hook_path)
    else:
        trigger = f"{cron.in_words(schedule.cron)}, in {zone}"
    if schedule.events:
        trigger += f", for {schedule.events}"
    upcoming = ", ".join(quiet_hours.when(time, zone) for time in await schedules.next_times(schedule, TIMES_SHOWN))
    last_run = f"Last run {quiet_hours.when(last.created, zone)}." if last else ""
    skipped = f"Skipped {schedule.skipped:,} since." if schedule.skipped else ""
    lines = [
        schedule.label if schedule.enabled else f"{schedule.label}: off. {schedule.problem}",
        f"{trigger}. {what_it_does(await schedules.fields_of(schedule))}",
        _about_a_retired(await Agent.get(schedule.agent)) if schedule.agent and schedule.kind == "routine" else "",
        f"Next: {upcoming}." if upcoming else "",
        f"{last_run} {skipped}",
    ]
    return "\n".join(filter(None, map(str.strip, lines)))


def _about_a_retired(agent: Agent) -> str:
    return f"{agent.name} has retired, so its manager gets the issues." if agent.retired else ""


def about_secret(schedule: Schedule, settings: Settings | None) -> str:
    """The secret itself follows this."""
    address = f"Its address is {web_address.best(settings)}{schedule.hook_path}. " if settings else ""
    return f"{address}{SECRETS[schedule.hook]}, which is shown only now:"


def what_it_does(wanted: ScheduleFields) -> str:
    deeds = {
        "heartbeat": f"It goes to {wanted.who}.",
        "improve": "A scout proposes skills from the last week.",
        "routine": f"It files an issue for {wanted.who}.",
    }
    return deeds[wanted.kind] + (f" {WHEN_CHANGED}" if not wanted.always else "")
