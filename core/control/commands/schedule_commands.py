"""/schedules, /watch and /goals: what goes on by itself."""

import re
import shlex

from core.base.jobs import cron
from core.base.system.refusal import Refusal
from core.control.actions.automation import schedule_acts, schedule_run, watchdog_acts
from core.control.actions.automation.schedule_acts import Order
from core.control.actions.automation.watchdog_acts import Watch
from core.control.actions.issues import goal_acts
from core.control.actions.issues.goal_acts import Aim
from core.control.commands.command_call import Call
from core.control.reports import schedule_reports
from core.team.automation import schedules
from core.team.automation.watchdogs import KINDS
from core.work.issues import goals

ABOUT_SCHEDULES = """To set one, say it in plain words: “every weekday at 9, tell me what is stuck”. Or send:
• /schedules add 0 9 * * 1-5 Say what is stuck
• /schedules routine or improve, with such a cron line
• /schedules 2 off, on, run or remove"""
ABOUT_WATCHDOGS = """To set one, say it in plain words: “tell me when #3 is merged”. Or send:
• /watch file PATH
• /watch log PATH for PATTERN
• /watch process NAME
• /watch command "COMMAND" for PATTERN
• /watch event merged 3
• /watch 2 remove

Add “silent 30” to hear of half an hour without it, “wake AGENT” to wake one, or “once”."""
ABOUT_GOALS = """To make or change one, send:
• /goals add TITLE, with its success criteria on the lines below
• /goals 1 link 4 5, or unlink 4
• /goals 1 criteria TEXT
• /goals 1 on or off, for its autopilot
• /goals 1 met or drop"""
_NUMBERED = re.compile(r"#?(?P<number>[0-9]{1,9})\b\s*(?P<verb>\w*)\s*(?P<rest>.*)", re.DOTALL)
_VERB_FIRST = re.compile(r"(?P<verb>[a-z]+)\s+#?(?P<number>[0-9]{1,9})(?P<rest>)", re.IGNORECASE)


async def show_schedules(call: Call) -> str:
    verb, rest = _first_word(call.rest)
    if verb in ("add", "routine", "improve"):
        return await schedule_reports.made_as_text(
            await schedule_acts.add(call.person, call.thread, _order(verb, rest))
        )
    if call.rest:
        return await _change_schedule(call, *_about_one(call.rest, ABOUT_SCHEDULES)[:2])
    found = [each.summary for each in await schedule_reports.schedules_of(call.workspace.id)]
    found += [each.summary for each in await schedule_reports.watchdogs_of(call.workspace.id)]
    return "\n\n".join([*(found or ["Nothing is scheduled."]), ABOUT_SCHEDULES])


async def watch(call: Call) -> str:
    if not call.rest:
        found = [each.summary for each in await schedule_reports.watchdogs_of(call.workspace.id)]
        return "\n\n".join([*(found or ["Nothing is watched."]), ABOUT_WATCHDOGS])
    if _first_word(call.rest)[0] in KINDS:
        wanted, wakes = _watch(call.rest)
        dog = await watchdog_acts.set_for_person(call.person, call.thread, wanted, call.settings, wakes)
        return (await schedule_reports.watchdog_facts(dog)).summary
    number, verb, _ = _about_one(call.rest, ABOUT_WATCHDOGS)
    if verb not in ("remove", "delete", "off", "stop"):
        raise Refusal(ABOUT_WATCHDOGS)
    return f"Removed watchdog {(await watchdog_acts.remove(call.person, call.workspace.id, number)).id}."


async def show_goals(call: Call) -> str:
    verb, rest = _first_word(call.rest)
    if verb in ("", "all", "--all"):
        found = [each.summary for each in await schedule_reports.goals_of(call.workspace.id, closed_too=bool(verb))]
        return "\n\n".join([*(found or ["There are no goals."]), ABOUT_GOALS])
    if verb in ("add", "new"):
        title, _, criteria = rest.partition("\n")
        goal = await goal_acts.add(call.person, call.thread, Aim(title, criteria or None))
    else:
        number, verb, rest = _about_one(call.rest, ABOUT_GOALS)
        where = call.workspace.id, number
        goal = await (goal_acts.change(call.person, *where, _aim(verb, rest)) if verb else goals.numbered(*where))
    return (await schedule_reports.goal_facts(goal)).summary


def _order(verb: str, rest: str) -> Order:
    """After the cron line, a heartbeat may have `always`, and any may have `@who`."""
    line, text = cron.split(rest)
    match = re.fullmatch(r"(always\s+)?(?:@(\S+?)[:,]?\s+)?(.*)", text, re.DOTALL | re.IGNORECASE)
    assert match
    if verb == "routine":
        title, _, description = match[3].partition("\n")
        return Order("routine", line, description, match[2] or "", title=title)
    return Order("improve" if verb == "improve" else "heartbeat", line, match[3], match[2] or "", always=bool(match[1]))


async def _change_schedule(call: Call, number: int, verb: str) -> str:
    where = call.person, call.workspace.id, number
    if verb in ("remove", "delete"):
        return f"Removed {(await schedule_acts.remove(*where)).label}."
    if verb == "run":
        return f"{(await schedule_run.run_now(*where, call.settings)).label} runs now."
    if verb in ("on", "off"):
        await schedule_acts.switch(*where, on=verb == "on")
    elif verb:
        raise Refusal(ABOUT_SCHEDULES)
    return (await schedule_reports.schedule_facts(await schedules.numbered(*where[1:]))).summary


def _watch(said: str) -> tuple[Watch, str]:
    lexer = shlex.shlex(re.sub("[“”]", '"', said), posix=True)
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
    parts: dict[str, list[str]] = {(part := "target"): []}
    try:
        kind, *words = lexer
        for word in words:
            if word.lower() in ("for", "silent", "wake", "once") and parts["target"]:
                parts[part := word.lower()] = []
            else:
                parts[part].append(word)
        given = {name: " ".join(each) for name, each in parts.items()}
        silence = float(re.sub(r"\s*m(in(ute)?s?)?$", "", given.get("silent", "0")))
    except ValueError:
        raise Refusal(ABOUT_WATCHDOGS) from None
    known = next(each for each in KINDS if each == kind.lower())
    return Watch(known, given["target"], given.get("for", ""), silence, repeats="once" not in given), given.get(
        "wake", ""
    )


def _aim(verb: str, rest: str) -> Aim:
    numbers = [int(each) for each in re.findall(r"[0-9]{1,18}", rest)]
    verb = rest.strip().lower() or "on" if verb == "autopilot" else verb
    aims = {
        "on": Aim(autopilot=True),
        "off": Aim(autopilot=False),
        "criteria": Aim(criteria=rest),
        "met": Aim(status="met"),
        "drop": Aim(status="dropped"),
        "reopen": Aim(status="open"),
        **({"link": Aim(link=numbers), "unlink": Aim(unlink=numbers)} if numbers else {}),
    }
    if verb not in aims:
        raise Refusal(ABOUT_GOALS)
    return aims[verb]


def _first_word(text: str) -> tuple[str, str]:
    word, rest = [*text.split(maxsplit=1), "", ""][:2]
    return word.lower(), rest


def _about_one(text: str, how: str) -> tuple[int, str, str]:
    """From "2 off" or "off 2"."""
    if not (match := _NUMBERED.fullmatch(text) or _VERB_FIRST.fullmatch(text)):
        raise Refusal(how)
    return int(match["number"]), match["verb"].lower(), match["rest"]
