"""/plan, /assign, /set, /reopen and /comment."""

import re

from core.base.system.refusal import Refusal
from core.control.actions.issues import issue_edit, issue_notes, issue_plans, issue_reopen
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.issues.issue_notes import Entry
from core.control.commands.command_arguments import issue_and_rest
from core.control.commands.command_call import Call
from core.team.workspace import attachment_files
from core.work.issues.fields import PRIORITIES
from core.work.issues.issues import Issue

HOW_TO_SET = (
    "After the number, write a priority (low, medium, high, critical), a status (backlog, todo, done), "
    "`blocked` or `cancelled` and the reason, `after 3 4`, `under 2`, `labels ui, api` or `unflagged`."
)
_STATUS = re.compile(
    r"(backlog|to ?do|done|in[ _-]progress|in[ _-]review|blocked|cancell?ed)\b[:,]?\s*(.*)", re.I | re.S
)


async def plan(call: Call) -> str:
    if call.rest:
        wish = call.rest + attachment_files.mention(call.attachments)
    elif call.issue:
        wish = str(call.issue.number)
    else:
        raise Refusal("Write what you want planned after /plan, or an issue's number.")
    return (await issue_plans.request(call.person, call.thread, wish)).sentence


async def assign(call: Call) -> str:
    issue, name = await issue_and_rest(call, "/assign 3 builder")
    if not name:
        raise Refusal("Write who gets it after the number: an agent, a role such as builder, or nobody.")
    return await _edit(call, issue, Edit(assignee=re.sub(r"^to\s+", "", name, flags=re.I)))


async def set_field(call: Call) -> str:
    issue, words = await issue_and_rest(call, "/set 3 high")
    word, _, rest = words.partition(" ")
    numbers = [int(each) for each in re.findall(r"[0-9]{1,9}", rest)]
    match word.lower():
        case priority if priority in PRIORITIES:
            change = Edit(priority=priority)
        case "priority":
            change = Edit(priority=rest)
        case "after" if numbers or rest.lower() in ("none", "nothing"):
            change = Edit(blockers=numbers)
        case "under" if len(numbers) == 1 or rest.lower() in ("none", "nothing"):
            change = Edit(parent=numbers[0] if numbers else 0)
        case "label" | "labels":
            change = Edit(labels=rest.split(","))
        case "unflag" | "unflagged":
            return (await issue_notes.unflag(call.person, call.workspace.id, issue.number)).sentence
        case _ if status := _STATUS.fullmatch(words):
            if status[1].lower() == "blocked" and re.fullmatch(r"by [#0-9, ]+", status[2], re.I):
                change = Edit(blockers=numbers)
            else:
                change = Edit(status=status[1], reason=status[2])
        case _:
            raise Refusal(HOW_TO_SET)
    return await _edit(call, issue, change)


async def reopen(call: Call) -> str:
    issue, _ = await issue_and_rest(call, "/reopen 3")
    return (await issue_reopen.reopen(call.person, call.workspace.id, issue.number, call.settings)).sentence


async def comment(call: Call) -> str:
    issue, text = await issue_and_rest(call, "/comment 3 It happens on Safari too")
    entry = Entry(text, attachments=call.attachments)
    return (await issue_notes.note(call.person, call.workspace.id, issue.number, entry)).sentence


async def _edit(call: Call, issue: Issue, change: Edit) -> str:
    return (
        await issue_edit.edit(call.person, call.workspace.id, issue.number, change, settings=call.settings)
    ).sentence
