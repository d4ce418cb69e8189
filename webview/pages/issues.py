"""The board and the list, and each issue with its change."""

from dataclasses import replace

from litestar import Router, get
from litestar.params import FromPath, FromQuery

from core.base.system import patch_files
from core.control.actions.issues import issue_progress, line_comments
from core.control.reports import issue_list, issue_reports
from core.control.reports.issue_list import Filter
from core.team.agents import agents
from core.team.messages import asks
from core.team.workspace import attachment_files, sources
from core.work.delivery import issue_proofs, pulls, takeovers
from core.work.issues import issues, links, record, screenshots
from core.work.issues.fields import PRIORITIES, STATUSES
from core.work.issues.issue_steps import APPROVED_STEPS
from core.work.issues.issues import Issue
from webview.access.visit import Visit
from webview.pages import cards
from webview.pages.frame import Page, Skip, page

COLUMNS = ("backlog", "todo", "in_progress", "in_review", "blocked", "done")
IN_A_COLUMN, ON_A_PAGE, MOST_LABELS, MOST_NOTES = 15, 50, 100, 200
CHOICES = {
    "priorities": PRIORITIES,
    "statuses": {each: each.replace("_", " ") for each in STATUSES},
    "progress": issues.progress,
}


@get("/issues")
async def overview(
    request: Visit,
    view: FromQuery[str] = "board",
    q: FromQuery[str] = "",
    status: FromQuery[str] = "",
    priority: FromQuery[str] = "",
    label: FromQuery[str] = "",
    assignee: FromQuery[str] = "",
    epic: FromQuery[int] = 0,
    skip: Skip = 0,
) -> Page:
    workspace_id = request.workspace.id
    wanted = Filter(q, status, priority, label, assignee, epic, only_epics=view == "epics")
    counts = await issue_list.counts(workspace_id, wanted)
    shows_cancelled = wanted != Filter() or list(counts) == ["cancelled"]
    columns = {
        each: await issue_list.matching(workspace_id, replace(wanted, status=each), IN_A_COLUMN)
        if each in counts
        else []
        for each in (*COLUMNS, *(["cancelled"] if shows_cancelled and "cancelled" in counts else []))
        if view == "board"
    }
    return await page(
        request,
        "issues/overview.html",
        view=view,
        wanted=wanted,
        query=dict(request.query_params),
        counts=counts,
        columns=columns,
        listed=[] if columns else await issue_list.matching(workspace_id, wanted, ON_A_PAGE, skip),
        skip=skip,
        on_a_page=ON_A_PAGE,
        assignees=await issue_list.assignees(workspace_id, MOST_LABELS),
        labels=await issue_list.labels(workspace_id, MOST_LABELS),
        **await _staff(workspace_id),
    )


@get("/issues/{number:int}")
async def one(request: Visit, number: FromPath[int], whole: FromQuery[bool] = False) -> Page:
    issue = await issues.numbered(request.workspace.id, number)
    notes = await record.notes_on(issue)
    written = [note for note in notes if note.kind != "attachment"]
    return await page(
        request,
        "issues/issue.html",
        pull=await pulls.of(issue),
        proof=_proof(issue),
        issue=issue,
        standing=await issue_progress.standing(issue),
        parent=await Issue.get(issue.parent) if issue.parent else None,
        parts=(await links.parts_of(issue))[: record.MOST_PARTS_SHOWN],
        blockers=await links.blockers_of(issue),
        undone_by=await takeovers.undoing(issue) if issue.landed else None,
        notes=written if whole else written[-MOST_NOTES:],
        has_earlier=not whole and len(written) > MOST_NOTES,
        attachments=[attachment_files.name_of(note.text) for note in notes if note.kind == "attachment"],
        cards=await cards.shown(await asks.open_about(issue.workspace, issue.id)),
        **await _staff(issue.workspace),
    )


@get("/issues/{number:int}/diff")
async def change(request: Visit, number: FromPath[int], file: FromQuery[str] = "", skip: Skip = 0) -> Page:
    issue = await issues.numbered(request.workspace.id, number)
    changed = await patch_files.shown(await issue_reports.whole_diff_of(request.settings.home, issue), file, skip)
    merges = [ask for ask in await asks.open_about(issue.workspace, issue.id, "merge") if ask.subject == issue.commit]
    comments = line_comments.on_lines(await record.notes_on(issue), issue.commit)
    return await page(
        request,
        "issues/diff.html",
        issue=issue,
        standing=await issue_progress.progress(issue),
        proof=_proof(issue),
        changed=changed,
        comments={(spot.path, spot.line, spot.is_removed): said for spot, said in comments.items()},
        screenshots=list(map(attachment_files.name_of, await screenshots.of(issue))),
        cards=await cards.shown(merges),
    )


def _proof(issue: Issue) -> list[str]:
    is_approved = issue.step in APPROVED_STEPS or bool(issue.landed)
    return [*issue_proofs.lines(issue), *([issue_proofs.verdict_of_reviewer(issue)] if is_approved else [])]


async def _staff(workspace_id: int) -> dict[str, object]:
    everyone, roles = await agents.every(workspace_id), await agents.roster(workspace_id)
    return CHOICES | {
        "names": {agent.id: agent.name for agent in everyone},
        "hired": [agent.name for agent in everyone if agent.permanent and not agent.retired],
        "roles": [role.name for role in roles if role.kind in ("builder", "scout")],
        "sources": await sources.of(workspace_id),
    }


router = Router("/", route_handlers=[overview, one, change])
