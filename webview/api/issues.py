"""Issues."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Annotated

from litestar import MediaType, Router, get, patch
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter
from litestar.response import Stream
from pydantic import Field

from core.control.actions.act_result import ActResult
from core.control.actions.delivery import undo_acts
from core.control.actions.issues import (
    issue_create,
    issue_edit,
    issue_from_host,
    issue_notes,
    issue_reopen,
    line_comments,
)
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.issues.issue_from_host import Want
from core.control.actions.issues.issue_notes import Entry
from core.control.actions.issues.line_comments import Spot
from core.control.reports import issue_list, issue_reports
from core.control.reports.issue_list import Filter
from core.team.workspace import threads
from core.work.issues import issues, record
from core.work.issues.issues import Issue
from webview.access.visit import Visit
from webview.api.files import attached
from webview.api.shapes import Body, Done, delete, post


class Fields(Body):
    requirements: str | None = None
    priority: str | None = None
    labels: list[str] | None = None
    source: str | None = None
    parent: int | None = None
    """An epic's number, or 0 for none."""
    blockers: list[int] | None = None
    plan: bool | None = None
    assignee: str | None = None
    """An agent, a role, or "nobody"."""
    reviewer: str | None = None


class NewIssue(Fields):
    title: str
    description: str = ""
    epic: bool = False
    on_clash: issue_create.OnClash = "add"
    """If an open issue says the same: add to that one, answer 409, or file this one too."""


class IssueChange(Fields):
    title: str | None = None
    description: str | None = None
    status: str | None = None
    reason: str = ""
    revision: int | None = None
    """The one that you read. If it has been edited since, nothing is changed."""


class Link(Body):
    address: str
    want: Want | None = None
    assignee: str = ""


class Comment(Body):
    text: str = ""
    attachments: tuple[str, ...] = ()


class LineComment(Body):
    commit: str = Field(pattern="^[0-9a-f]{10,64}$")
    path: str
    line: int = Field(ge=1, lt=10**9)
    removed: bool = False
    code: str = ""
    text: str


@dataclass(frozen=True)
class Listed:
    number: int
    title: str
    status: str
    progress: str
    priority: str


@dataclass(frozen=True)
class Filed:
    message: str
    number: int


@get()
async def list_issues(
    request: Visit,
    q: FromQuery[str] = "",
    status: FromQuery[str] = "",
    limit: Annotated[int, QueryParameter(ge=1, le=1000)] = 100,
    offset: Annotated[int, QueryParameter(ge=0, le=10**9)] = 0,
) -> list[Listed]:
    """`q` gives words of the title, and `status` may also be "open"."""
    return list(map(_listed, await issue_list.matching(request.workspace.id, Filter(q, status), limit, offset)))


@post()
async def file_issue(request: Visit, data: JSONBody[NewIssue]) -> Filed:
    """One that repeats an open issue gives that issue."""
    more, thread = Edit(**data.model_dump(include=set(Fields.model_fields))), await threads.own(*request.within)
    filed = await issue_create.file_and_compare(
        request.person,
        thread,
        data.title,
        data.description,
        more,
        epic=data.epic,
        settings=request.settings,
        on_clash=data.on_clash,
    )
    return _filed(filed)


@post("/links")
async def link_issue(request: Visit, data: JSONBody[Link]) -> Filed:
    """File and start an issue or a pull request from GitHub, GitLab or Gitea."""
    thread = await threads.own(*request.within)
    return _filed(
        await issue_from_host.link(request.person, thread, request.settings, data.address, data.want, data.assignee)
    )


@get("/{number:int}")
async def read_issue(request: Visit, number: FromPath[int]) -> dict[str, object]:
    """Its fields and its record."""
    issue = await issues.numbered(request.workspace.id, number)
    notes = [
        {"time": note.created, "author": note.author, "kind": note.kind, "text": note.text}
        for note in await record.notes_on(issue)
    ]
    change = {name: getattr(issue, name) for name in ("commit", "summary", "review", "landed")}
    return vars(_listed(issue)) | await record.fields(issue) | change | {"record": notes}


@patch("/{number:int}")
async def change_issue(request: Visit, number: FromPath[int], data: JSONBody[IssueChange]) -> Done:
    change = Edit(**data.model_dump(exclude={"revision"}))
    return Done.of(await issue_edit.edit(*request.within, number, change, data.revision, request.settings))


@post("/{number:int}/comments")
async def comment(request: Visit, number: FromPath[int], data: JSONBody[Comment]) -> Done:
    """It wakes whoever is at work on the issue."""
    return Done.of(
        await issue_notes.note(
            *request.within, number, Entry(data.text, attachments=attached(request, data.attachments))
        )
    )


@post("/{number:int}/line-comments")
async def comment_on_line(request: Visit, number: FromPath[int], data: JSONBody[LineComment]) -> Done:
    spot = Spot(data.path, data.line, data.removed)
    return Done.of(await line_comments.on_line(*request.within, number, data.commit, spot, data.code, data.text))


@post("/{number:int}/undo")
async def undo(request: Visit, number: FromPath[int]) -> Done:
    """Files the issue that reverts this merged one. It lands as any change does."""
    return Done.of(await undo_acts.undo(request.person, await threads.own(*request.within), number))


@post("/{number:int}/reopen")
async def reopen(request: Visit, number: FromPath[int]) -> Done:
    """A cancelled issue goes back to whoever had it, with its unmerged work."""
    return Done.of(await issue_reopen.reopen(*request.within, number, request.settings))


@delete("/{number:int}/flag")
async def unflag(request: Visit, number: FromPath[int]) -> Done:
    return Done.of(await issue_notes.unflag(*request.within, number))


@get("/{number:int}/diff", media_type=MediaType.TEXT)
async def diff(request: Visit, number: FromPath[int]) -> Stream:
    pieces = await issue_reports.whole_diff_of(
        request.settings.home, await issues.numbered(request.workspace.id, number)
    )
    first = await anext(pieces)  # while a failure can still be answered as one

    async def body() -> AsyncIterator[str]:
        async with aclosing(pieces):
            yield first
            async for piece in pieces:
                yield piece

    return Stream(body(), media_type=MediaType.TEXT)


def _filed(filed: ActResult[issue_create.Filed]) -> Filed:
    return Filed(filed.sentence, filed.facts.issue.number)


def _listed(issue: Issue) -> Listed:
    return Listed(issue.number, issue.title, issue.status, issues.progress(issue), issue.priority)


router = Router(
    "/issues",
    route_handlers=[
        list_issues,
        file_issue,
        link_issue,
        read_issue,
        change_issue,
        comment,
        comment_on_line,
        undo,
        reopen,
        unflag,
        diff,
    ],
    tags=["issues"],
)
