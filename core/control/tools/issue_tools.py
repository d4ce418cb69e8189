"""Tools for issues."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from core.base.engines.common.protocol import REPLY_NOT_SENT
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.actions.issues import issue_create, issue_edit, issue_notes, issue_plans
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.issues.issue_notes import Entry
from core.control.actions.lifecycle import issue_cancel
from core.control.reports import issue_reports as reports
from core.control.tools.arguments import LOOSELY, Number, Numbers, OptionalNumber, OptionalText, Paths, Words
from core.control.tools.attachment_tools import keep_copies
from core.control.tools.tool import ToolUse
from core.team.workspace.threads import Thread
from core.work.issues import duplicates, issues, links, record, similar
from core.work.issues.fields import Priority, Status
from core.work.issues.issues import Issue

RECENT_ISSUES = 20
MOST_OPEN = 100
MOST_FOUND = 10
LONGEST_RECORD = 30_000


async def create_issue(
    use: ToolUse,
    title: str,
    description: str,
    source: str | None = None,
    assignee: OptionalText = None,
    blockers: Numbers = None,
    parent: OptionalNumber = None,
    epic: bool | None = None,
    priority: Annotated[Priority | None, LOOSELY] = None,
    requirements: OptionalText = None,
    labels: Words = None,
    reply: OptionalText = None,
) -> str:
    """File a change, or an `epic`, the `parent` of several. The title becomes the commit's subject. An `assignee`
    starts on it. `reply` ends your turn with those words."""
    lease, settings = use.context.lease, use.context.machine.settings
    more = Edit(
        source=source,
        assignee=assignee,
        blockers=blockers,
        parent=parent,
        priority=priority,
        requirements=requirements,
        labels=labels,
    )
    async with lease.writing():
        thread = await Thread.get(lease.turn.thread)
        filed = await issue_create.file(lease, thread, title, description, more, epic=bool(epic), settings=settings)
        issue = filed.facts.issue
        unchanged = "" if filed.facts.is_new else "It is unchanged."
        result = await use.keep(" ".join(filter(None, [filed.sentence, unchanged, _what_next(issue)])))
    near = await duplicates.neighbours(settings, issue) if filed.facts.is_new else []
    others = [each for each in near if each.id != issue.parent and each.turn != issue.turn]
    nearness = issue_create.near_in_words(others) if others else ""
    if others:
        result += f"\n{nearness} Cancel it if it is the same."
    if not reply or not reply.strip():
        return result
    if issue.epic or not filed.facts.is_new:
        return f"{result}\n\n{REPLY_NOT_SENT}"
    if any(epic.plan == "wanted" for epic in await links.epics_above(issue)):
        return f"{result}\nOnce all its parts are filed, call propose_plan.\n\n{REPLY_NOT_SENT}"
    use.last_words = f"{reply.strip()}\n\n{nearness}".strip()
    return result


async def update_issue(
    use: ToolUse,
    issue: Number,
    revision: OptionalNumber = None,
    assignee: OptionalText = None,
    reviewer: OptionalText = None,
    status: Annotated[Status | None, LOOSELY] = None,
    reason: str = "",
    priority: Annotated[Priority | None, LOOSELY] = None,
    blockers: Numbers = None,
    parent: OptionalNumber = None,
    labels: Words = None,
    title: OptionalText = None,
    description: OptionalText = None,
    requirements: OptionalText = None,
    clear: list[Literal["blockers", "parent", "labels"]] | None = None,
) -> str:
    """Change the given fields. Assigning (an agent, or "nobody") starts the work or hands it over. Blocked and
    cancelled need a `reason`. Replacing text needs the `revision` from read_issues."""
    if revision is None and (title or description or requirements):
        raise Refusal("To replace its text, give the `revision` that read_issues shows, so that no edit is lost.")
    texts = Edit(title, description, requirements, priority, labels, parent=parent, blockers=blockers)
    emptied: dict[str, Any] = {name: 0 if name == "parent" else [] for name in clear or ()}
    change = replace(texts, reviewer=reviewer, assignee=assignee, status=status, reason=reason, **emptied)
    async with use.context.lease.writing():
        edited = await issue_edit.edit(
            use.context.lease, use.context.workspace, issue, change, revision, use.context.machine.settings
        )
        return await use.keep(f"{edited.sentence} It is at revision {edited.facts.revision}.")


async def read_issues(use: ToolUse, issue: OptionalNumber = None, like: str = "") -> str:
    """List open and recent issues, find those `like` a text, or read one's whole record."""
    workspace = use.context.workspace
    if issue is not None:
        return clip(await record.as_text(await issues.numbered(workspace, issue)), LONGEST_RECORD)
    if like.strip():
        found = await similar.similar(use.context.machine.settings, workspace, like, MOST_FOUND)
        lines = [*await reports.lines([each.issue for each in found.issues]), found.note]
    else:
        listed, left_out = await reports.foremost(workspace, MOST_OPEN)
        by_number = {each.number: each for each in listed + await issues.latest_in(workspace, RECENT_ISSUES)}
        lines = await reports.lines([each for _, each in sorted(by_number.items())])
        lines.append(f"{left_out:,} more are open: find them with `like`." if left_out else "")
    return clip("\n".join(filter(None, lines)), LONGEST_RECORD) or reports.NO_ISSUES


async def note_issue(
    use: ToolUse,
    issue: OptionalNumber = None,
    comment: str = "",
    done: str = "",
    next: str = "",
    decision: str = "",
    attach: Paths = None,
    flag: str = "",
    blocked: str = "",
) -> str:
    """Add to an issue's record, yours by default. `flag` says why a person should look, and `blocked` why you cannot go
    on building."""
    context = use.context
    number = issue or (context.issue.number if context.issue else None)
    if number is None:
        raise Refusal("Give the issue's number as `issue`.")
    entry = Entry(comment, done, next, decision, await keep_copies(context, attach), flag, blocked)
    async with context.lease.writing():
        noted = await issue_notes.note(context.lease, context.workspace, number, entry)
        hint = " It waits for a person: end your turn." if blocked.strip() else ""
        return await use.keep(noted.sentence + hint)


async def propose_plan(use: ToolUse, issue: Number, plan: str) -> str:
    """Ask the person to approve a plan: the approach and its risks, in a few lines. File and staff its parts first; the
    card lists them."""
    async with use.context.lease.writing():
        await issue_plans.propose(use.context.lease, issue, plan)
        return await use.keep("They have the plan. End your turn without repeating it; their answer comes as mail.")


async def cancel_issue(use: ToolUse, issue: Number, reason: str) -> str:
    """Cancel an issue. Its agents stop, and unmerged work is kept on a branch."""
    async with use.context.lease.writing():
        return await use.keep((await issue_cancel.cancel_as_manager(use.context.lease, issue, reason)).sentence)


def _what_next(issue: Issue) -> str:
    if issue.assignee:
        return ""
    if issue.epic:
        return "Assign it to a manager; or file and staff its issues, and call propose_plan."
    return "Nobody works on it until you call spawn_agent, or assign it."
