"""/schedules: heartbeats and routines."""

import re

from core.base.jobs import cron
from core.base.system.refusal import Refusal
from core.control.actions.automation import schedule_acts, schedule_run, schedule_text
from core.control.commands.command_arguments import first_word, number_and_verb
from core.control.commands.command_call import Call
from core.control.reports import schedule_reports, watchdog_reports
from core.team.automation import schedules
from core.team.automation.schedules import ScheduleFields

ABOUT_SCHEDULES = """To set one, say it in plain words: “every weekday at 9, tell me what is stuck”. Or send:
• /schedules add 0 9 * * 1-5 Say what is stuck
• /schedules routine or improve, with such a cron line
• /schedules 2 off, on, run or remove
• /schedules 2 who, when, text or title, and the new one"""
EDITS = {"who": "who", "when": "cron", "text": "text", "title": "title"}


async def show_schedules(call: Call) -> str:
    verb, rest = first_word(call.rest)
    if verb in ("add", "routine", "improve"):
        return (await schedule_acts.add(call.person, call.thread, _fields(verb, rest))).sentence
    if call.rest:
        return await _change_schedule(call, *number_and_verb(call.rest, ABOUT_SCHEDULES))
    found = [each.summary for each in await schedule_reports.schedules_of(call.workspace.id)]
    found += [each.summary for each in await watchdog_reports.watchdogs_of(call.workspace.id)]
    return "\n\n".join([*(found or [schedule_reports.NO_SCHEDULES]), ABOUT_SCHEDULES])


def _fields(verb: str, rest: str) -> ScheduleFields:
    """After the cron line, a heartbeat may have `always`, and any may have `@who`."""
    line, text = cron.split(rest)
    match = re.fullmatch(r"(always\s+)?(?:@(\S+?)[:,]?\s+)?(.*)", text, re.DOTALL | re.IGNORECASE)
    assert match
    if verb == "routine":
        title, _, description = match[3].partition("\n")
        return ScheduleFields("routine", line, description, match[2] or "", title=title)
    return ScheduleFields(
        "improve" if verb == "improve" else "heartbeat", line, match[3], match[2] or "", always=bool(match[1])
    )


async def _change_schedule(call: Call, number: int, verb: str, rest: str) -> str:
    where = call.person, call.workspace.id, number
    if verb in ("remove", "delete"):
        return (await schedule_acts.remove(*where)).sentence
    if verb == "run":
        return (await schedule_run.run_now(*where, call.settings)).sentence
    if verb in ("on", "off"):
        return (await schedule_acts.switch(*where, on=verb == "on")).sentence
    if verb in EDITS and rest:
        return (await schedule_acts.edit(*where, {EDITS[verb]: rest}, call.settings)).sentence
    if verb:
        raise Refusal(ABOUT_SCHEDULES)
    return await schedule_text.summary(await schedules.numbered(call.workspace.id, number))
