"""/goals."""

import re

from core.base.system.refusal import Refusal
from core.control.actions.issues import goal_acts
from core.control.actions.issues.goal_acts import Aim
from core.control.commands.command_arguments import first_word, number_and_verb
from core.control.commands.command_call import Call
from core.control.reports import goal_reports
from core.work.issues import goals

ABOUT_GOALS = """To make or change one, send:
• /goals add TITLE, with its success criteria on the lines below
• /goals 1 link 4 5, or unlink 4
• /goals 1 criteria TEXT
• /goals 1 on or off, for its autopilot
• /goals 1 met or drop"""


async def show_goals(call: Call) -> str:
    verb, rest = first_word(call.rest)
    if verb in ("", "all", "--all"):
        found = [each.summary for each in await goal_reports.goals_of(call.workspace.id, closed_too=bool(verb))]
        return "\n\n".join([*(found or ["There are no goals."]), ABOUT_GOALS])
    if verb in ("add", "new"):
        title, _, criteria = rest.partition("\n")
        goal = await goal_acts.add(call.person, call.thread, Aim(title, criteria or None))
    else:
        number, verb, rest = number_and_verb(call.rest, ABOUT_GOALS)
        where = call.workspace.id, number
        goal = await (goal_acts.change(call.person, *where, _aim(verb, rest)) if verb else goals.numbered(*where))
    return (await goal_reports.goal_facts(goal)).summary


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
