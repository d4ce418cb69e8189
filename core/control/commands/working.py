"""Commands about issues, and about how things stand."""

import re

from core.base.store.rows import now
from core.base.system.clipping import clip
from core.base.system.refusal import Refusal
from core.control.actions import staffing, talking
from core.control.commands.calling import Call, Reply
from core.control.reports import spending, status
from core.team import asks, files, org
from core.team.people import Person
from core.team.sources import Source
from core.work.delivery import changes
from core.work.issues import docket, record
from core.work.issues.docket import Issue

MOST_ISSUES = 40
MOST_CARDS = 10
LAST_NOTES = 4
LONGEST_RECORDS = 60_000


async def show_status(call: Call) -> str:
    return await status.status(call.person, call.workspace.id)


async def list_issues(call: Call) -> str:
    with_closed = wants_all(call)
    listed = await (
        docket.latest_in(call.workspace.id, MOST_ISSUES) if with_closed else docket.open_in(call.workspace.id)
    )
    lines = [f"{issue.label}: {await status.progress(issue)}" for issue in listed[-MOST_ISSUES:]]
    earlier = [f"{len(listed) - MOST_ISSUES} earlier ones are left out."] if len(listed) > MOST_ISSUES else []
    return "\n".join(earlier + lines) or f"There are no {'' if with_closed else 'open '}issues."


async def show_issue(call: Call) -> str:
    issue = await _meant(call)
    notes = [f"{note.author}: {clip(note.text, 300)}" for note in (await record.notes_on(issue))[-LAST_NOTES:]]
    head = f"{issue.label}: {await status.progress(issue)}"
    return "\n\n".join(filter(None, [head, clip(issue.description, 1000), status.section("Lately", notes)]))


async def new_issue(call: Call) -> str:
    title, _, description = call.rest.partition("\n")
    if not title:
        raise Refusal("Write the title after /new, and any detail on the lines below it.")
    issue = await staffing.note_issue(
        call.person, call.thread, title, description.strip() + files.mention(call.attachments)
    )
    return f"Filed #{issue.number}. Say “start #{issue.number}” when you want it built."


async def show_diff(call: Call) -> Reply:
    issue = await _meant(call)
    if not issue.commit:
        raise Refusal(f"Nothing has been submitted for #{issue.number} yet.")
    diff = await changes.patch(call.settings.home, await Source.get(issue.source), issue.commit)
    return Reply(diff, diff_name=f"issue-{issue.number}.diff")


async def attention(call: Call) -> Reply:
    """The open cards again, oldest first."""
    waiting = await asks.open_in(call.workspace.id)
    lines = [f"{agent.name}: {agent.failure}" for agent in await org.failing(call.workspace.id)]
    for issue in await docket.open_in(call.workspace.id):
        if (progress := await status.progress(issue)) != docket.progress(issue):
            lines.append(f"#{issue.number} {progress}")
    if len(waiting) > MOST_CARDS:
        lines.append(f"{len(waiting)} cards wait. These are the oldest {MOST_CARDS}.")
    return Reply("\n".join(lines) or ("" if waiting else "Nothing needs you."), cards=waiting[:MOST_CARDS])


async def ask_aside(call: Call) -> Reply:
    if not call.rest:
        raise Refusal("Write the question after /btw.")
    about = [call.issue] if call.issue else await docket.open_in(call.workspace.id)
    records = [await show_status(call), *[await record.as_text(issue) for issue in about[-MOST_CARDS:]]]
    question = f"{call.rest} (asked about {call.issue.label})" if call.issue else call.rest
    await talking.ask_aside(
        call.person, call.thread, question, clip("\n\n".join(records), LONGEST_RECORDS), call.attachments
    )
    return Reply()


async def show_cost(call: Call) -> str:
    return await spending.cost(call.workspace.id, now())


async def issue_numbers(person: Person, workspace_id: int) -> list[str]:
    return [issue.label.removeprefix("#")[:90] for issue in reversed(await docket.latest_in(workspace_id, 200))]


def wants_all(call: Call) -> bool:
    if call.rest.lower() not in ("", "all", "--all"):
        raise Refusal("Only --all may follow that command.")
    return bool(call.rest)


async def _meant(call: Call) -> Issue:
    """The one whose number was given, the one in whose context it was typed, or the only open one."""
    if number := re.match(r"#?([0-9]{1,9})\b", call.rest):
        return await docket.numbered(call.workspace.id, int(number[1]))
    candidates = [] if call.rest else [call.issue] if call.issue else await docket.open_in(call.workspace.id)
    if len(candidates) != 1:
        raise Refusal("Give the issue's number, as /issues shows it.")
    return candidates[0]
