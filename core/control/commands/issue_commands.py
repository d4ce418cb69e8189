"""/issues, /issue, /new and /diff."""

from pathlib import Path

from core.base.store.slow_parts import outside
from core.base.system import text_lists
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip, one_line
from core.control.actions.issues import issue_create, issue_notes, issue_progress
from core.control.actions.issues.issue_notes import Entry
from core.control.commands.command_arguments import WHICH, issue_and_rest, wants_all
from core.control.commands.command_call import Call, Reply
from core.control.reports import issue_reports
from core.team.workspace import attachment_files
from core.team.workspace.people import Person
from core.work.issues import issues, record, similar
from core.work.issues.issues import Issue

MOST_ISSUES = 40
MOST_FOUND = 5
LAST_NOTES = 4
LONGEST_NOTE = 300
IN_A_GROUP = "Mention me and say"


async def list_issues(call: Call) -> str:
    if call.rest.lower() not in ("", "all", "--all") and not call.rest.startswith("-"):
        return await _find_issues(call)
    with_closed, left_out = wants_all(call), 0
    if with_closed:
        listed = await issues.latest_in(call.workspace.id, MOST_ISSUES)
    else:
        listed, left_out = await issue_reports.foremost(call.workspace.id, MOST_ISSUES)
    more = [f"{left_out:,} more are open. To find one, write some words after /issues."] if left_out else []
    if not listed:
        return issue_reports.NO_ISSUES if with_closed else "There are no open issues."
    return "\n".join(await issue_reports.outline(listed) + more)


async def _find_issues(call: Call) -> str:
    found = await outside(similar.similar, call.settings, call.workspace.id, call.rest, MOST_FOUND)
    lines = [f"{each.issue.label}: {issues.progress(each.issue)}" for each in found.issues]
    return "\n\n".join(filter(None, ["\n".join(lines) or issue_reports.NONE_ALIKE, found.note]))


async def show_issue(call: Call) -> str:
    issue = await _meant(call)
    notes = await record.notes_on(issue)
    facts = [f"{name.capitalize()}: {one_line(value, 300)}" for name, value in (await record.facts(issue)).items()]
    kept = record.progress_record(notes) | {"attachment": [Path(n.text).name for n in notes if n.kind == "attachment"]}
    lately = [f"{note.author}: {_in_brief(note.text)}" for note in notes if note.kind not in kept][-LAST_NOTES:]
    sections = [
        "\n".join([f"{issue.label}: {await issue_progress.progress(issue)}", *facts]),
        clip(issue.description, 1000),
        f"Requirements\n{clip(issue.requirements, 600)}" if issue.requirements else "",
        text_lists.section("Its issues", await record.parts(issue)),
        *(
            text_lists.section(record.HEADINGS[kind], [clip(t, 300) for t in texts[-LAST_NOTES:]])
            for kind, texts in kept.items()
        ),
        text_lists.section("Lately", lately),
    ]
    return "\n\n".join(filter(None, sections))


def _in_brief(note: str) -> str:
    """A long note is mostly a command's output, whose last line is its verdict."""
    first, *rest = note.strip().splitlines() or [""]
    if len(note) <= LONGEST_NOTE or not rest:
        return one_line(note, LONGEST_NOTE)
    return f"{one_line(first, LONGEST_NOTE)} … {one_line(rest[-1].strip('=- '), LONGEST_NOTE // 2)}"


async def new_issue(call: Call) -> str:
    said = call.rest.removeprefix("--anyway")
    title, _, description = said.strip().partition("\n")
    if not title:
        raise Refusal("Write the title after /new, and any detail on the lines below it.")
    description = description.strip() + attachment_files.mention(call.attachments)
    filed = await issue_create.file_and_compare(
        call.person,
        call.thread,
        title,
        description,
        settings=call.settings,
        on_clash="add" if said == call.rest else "file",
    )
    number = filed.facts.issue.number
    if filed.facts.is_new:
        start = how_to_start(filed.facts.issue, "Say" if call.chat.is_private else IN_A_GROUP)
        return f"{filed.sentence}\n{start}"
    if call.attachments:
        await issue_notes.note(call.person, call.workspace.id, number, Entry(attachments=call.attachments))
    return f"{filed.sentence}\nIf it is another matter, write --anyway after /new."


def how_to_start(issue: Issue, lead: str) -> str:
    return f"{lead} “start #{issue.number}” when you want it built."


async def show_diff(call: Call) -> Reply:
    issue = await _meant(call)
    return Reply(await issue_reports.diff_of(call.settings.home, issue), diff_of=issue)


async def issue_numbers(person: Person, workspace_id: int) -> list[str]:
    return [issue.label.removeprefix("#")[:90] for issue in reversed(await issues.latest_in(workspace_id, 200))]


async def _meant(call: Call) -> Issue:
    """The one whose number was given, the one in whose context it was typed, or the only open one."""
    if call.rest or call.issue:
        issue, rest = await issue_and_rest(call)
        if rest != call.rest or not rest:
            return issue
    elif len(only := (await issue_reports.foremost(call.workspace.id, 2))[0]) == 1:
        return only[0]
    raise Refusal(WHICH)
