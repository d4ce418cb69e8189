"""Commands about issues, and about how things stand."""

import re
from pathlib import Path

from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip, one_line
from core.control.actions.issues import issue_create, issue_notes
from core.control.actions.issues.issue_notes import Entry
from core.control.actions.messages import person_messages
from core.control.commands.command_call import Call, Reply
from core.control.reports import issue_reports, status_reports
from core.control.reports.attention import needs
from core.team.workspace import attachment_files
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.work.delivery import changes
from core.work.issues import duplicates, issues, record, similar
from core.work.issues.fields import valid_title
from core.work.issues.issues import Issue

MOST_ISSUES = 40
MOST_CARDS = 10
MOST_FOUND = 5
LAST_NOTES = 4
LONGEST_RECORDS = 60_000
LONGEST_NOTE = 300
WHICH = "Give the issue's number, as /issues shows it."


async def show_status(call: Call) -> str:
    return await status_reports.status(call.person, call.workspace.id)


async def list_issues(call: Call) -> str:
    if call.rest.lower() not in ("", "all", "--all") and not call.rest.startswith("-"):
        return await _find_issues(call)
    with_closed, left_out = wants_all(call), 0
    if with_closed:
        listed = await issues.latest_in(call.workspace.id, MOST_ISSUES)
    else:
        listed, left_out = await issue_reports.foremost(call.workspace.id, MOST_ISSUES)
    more = [f"{left_out:,} more are open. To find one, write some words after /issues."] if left_out else []
    return (
        "\n".join(await issue_reports.outline(listed) + more) or f"There are no {'' if with_closed else 'open '}issues."
    )


async def _find_issues(call: Call) -> str:
    found = await outside(similar.similar, call.settings, call.workspace.id, call.rest, MOST_FOUND)
    lines = [f"{each.issue.label}: {issues.progress(each.issue)}" for each in found.issues]
    return "\n\n".join(filter(None, ["\n".join(lines) or "No issue is like that.", found.note]))


async def show_issue(call: Call) -> str:
    issue = await _meant(call)
    notes = await record.notes_on(issue)
    facts = [f"{name.capitalize()}: {one_line(value, 300)}" for name, value in (await record.facts(issue)).items()]
    kept = record.progress_record(notes) | {"attachment": [Path(n.text).name for n in notes if n.kind == "attachment"]}
    lately = [f"{note.author}: {_in_brief(note.text)}" for note in notes if note.kind not in kept][-LAST_NOTES:]
    sections = [
        "\n".join([f"{issue.label}: {await issue_reports.progress(issue)}", *facts]),
        clip(issue.description, 1000),
        f"Requirements\n{clip(issue.requirements, 600)}" if issue.requirements else "",
        status_reports.section("Its issues", await record.parts(issue)),
        *(
            status_reports.section(record.HEADINGS[kind], [clip(t, 300) for t in texts[-LAST_NOTES:]])
            for kind, texts in kept.items()
        ),
        status_reports.section("Lately", lately),
    ]
    return "\n\n".join(filter(None, sections))


def _in_brief(note: str) -> str:
    """A long note is mostly a command's output, whose last line is its verdict."""
    first, *rest = note.strip().splitlines() or [""]
    if len(note) <= LONGEST_NOTE or not rest:
        return one_line(note, LONGEST_NOTE)
    return f"{one_line(first, LONGEST_NOTE)} … {one_line(rest[-1].strip('=- '), LONGEST_NOTE // 2)}"


async def new_issue(call: Call) -> str:
    title, _, description = call.rest.partition("\n")
    if not title:
        raise Refusal("Write the title after /new, and any detail on the lines below it.")
    draft = Issue(
        id=0, workspace=call.workspace.id, title=valid_title(title), description=description, _ignore_missing=True
    )
    near = await outside(duplicates.neighbours, call.settings, draft)
    filed = await issue_create.file(
        call.person, call.thread, title, description.strip() + attachment_files.mention(call.attachments)
    )
    issue = filed.issue
    if not filed.is_new:
        if call.attachments:
            await issue_notes.note(call.person, call.workspace.id, issue.number, Entry(attachments=call.attachments))
        return f"That is {issue.label}, which is already open ({issues.progress(issue)})."
    under = f", as part of {(await Issue.get(issue.parent)).label}" if issue.parent else ""
    news = f"Filed #{issue.number}{under}. Say “start #{issue.number}” when you want it built."
    beside = status_reports.section("It is near to", [each.label for each in near if each.id != issue.parent])
    return f"{news}\n\n{beside}".strip()


async def show_diff(call: Call) -> Reply:
    issue = await _meant(call)
    if not issue.commit:
        raise Refusal(f"Nothing has been submitted for #{issue.number} yet.")
    diff = await outside(changes.patch, call.settings.home, await Source.get(issue.source), issue.commit)
    return Reply(diff, diff_name=f"issue-{issue.number}.diff")


async def attention(call: Call) -> Reply:
    """Oldest first, with the open cards again."""
    found = await needs(call.workspace.id)
    cards = [need.ask for need in found if need.ask]
    if not found or len(found) == len(cards) <= MOST_CARDS:
        return Reply("" if found else "Nothing needs you.", cards=cards)
    lines = [f"• {need.text}" for need in found[:MOST_ISSUES]]
    if len(found) > MOST_ISSUES:
        lines.append(f"• and {len(found) - MOST_ISSUES} more")
    if len(cards) > MOST_CARDS:
        lines.append(f"{len(cards)} cards wait. These are the oldest {MOST_CARDS}.")
    return Reply("\n".join(lines), cards=cards[:MOST_CARDS])


async def ask_aside(call: Call) -> Reply:
    if not call.rest:
        raise Refusal("Write the question after /btw.")
    about = [call.issue] if call.issue else (await issue_reports.foremost(call.workspace.id, MOST_CARDS))[0]
    records = [await show_status(call), *[await record.as_text(issue) for issue in about]]
    question = f"{call.rest} (asked about {call.issue.label})" if call.issue else call.rest
    await person_messages.ask_aside(
        call.person, call.thread, question, clip("\n\n".join(records), LONGEST_RECORDS), call.attachments
    )
    return Reply()


async def issue_numbers(person: Person, workspace_id: int) -> list[str]:
    return [issue.label.removeprefix("#")[:90] for issue in reversed(await issues.latest_in(workspace_id, 200))]


def wants_all(call: Call) -> bool:
    if call.rest.lower() not in ("", "all", "--all"):
        raise Refusal("Only --all may follow that command.")
    return bool(call.rest)


async def _meant(call: Call) -> Issue:
    """The one whose number was given, the one in whose context it was typed, or the only open one."""
    if call.rest or call.issue:
        issue, rest = await issue_and_rest(call)
        if rest != call.rest or not rest:
            return issue
    elif len(only := (await issue_reports.foremost(call.workspace.id, 2))[0]) == 1:
        return only[0]
    raise Refusal(WHICH)


async def issue_and_rest(call: Call, example: str = "") -> tuple[Issue, str]:
    """The issue whose number comes first, or in whose context the command was typed; and the other words."""
    if number := re.match(r"#?([0-9]{1,9})\b[:,]?", call.rest):
        return await issues.numbered(call.workspace.id, int(number[1])), call.rest[number.end() :].strip()
    if call.issue is None:
        raise Refusal(WHICH + (f" For example: {example}" if example else ""))
    return call.issue, call.rest
