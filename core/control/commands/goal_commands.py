"""/goals."""

import re

from core.base.system.refusal import Refusal
from core.control.actions.issues import goal_acts
from core.control.actions.issues.goal_acts import GoalEdit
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
        found = await goal_reports.goals_of(call.workspace.id, closed_too=bool(verb))
        return f"{goal_reports.as_text(found)}\n\n{ABOUT_GOALS}"
    if verb in ("add", "new"):
        title, _, criteria = rest.partition("\n")
        return (await goal_acts.add(call.person, call.thread, GoalEdit(title, criteria or None))).sentence
    number, verb, rest = number_and_verb(call.rest, ABOUT_GOALS)
    if not verb:
        return await goal_acts.summary(await goals.numbered(call.workspace.id, number))
    return (await goal_acts.change(call.person, call.workspace.id, number, _edit(verb, rest))).sentence


def _edit(verb: str, rest: str) -> GoalEdit:
    numbers = [int(each) for each in re.findall(r"[0-9]{1,18}", rest)]
    if verb == "autopilot":
        verb = rest.strip().lower() or "on"
    edits = {
        "on": GoalEdit(autopilot=True),
        "off": GoalEdit(autopilot=False),
        "criteria": GoalEdit(criteria=rest),
        "met": GoalEdit(status="met"),
        "drop": GoalEdit(status="dropped"),
        "reopen": GoalEdit(status="open"),
        **({"link": GoalEdit(link=numbers), "unlink": GoalEdit(unlink=numbers)} if numbers else {}),
    }
    if verb not in edits:
        raise Refusal(ABOUT_GOALS)
    return edits[verb]
