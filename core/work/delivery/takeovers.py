"""Work that comes from a person and not from a builder: a takeover, an adopted branch, or an undo."""

from piccolo.columns import Text

from core.base.store.rows import Row, link
from core.team.workspace.people import Person
from core.work.issues import issues
from core.work.issues.issues import Issue


class Handwork(Row):
    issue = link(Issue)
    person = link(Person)
    undoes = link(Issue, null=True)
    folder = Text()
    """The checkout that a takeover made."""
    branch = Text()
    start = Text()
    """The commit that was put there."""
    step = Text()
    """Where the issue was when it was taken."""
    base = Text()
    head = Text()
    """The work that was handed in is the difference between these two commits, which the mirror has."""
    summary = Text()
    wish = Text()
    """What a builder is to do with it. With none, it goes straight to the checks."""

    rules = ("CREATE INDEX handwork_issue ON handwork (issue)",)


async def latest(issue: Issue) -> Handwork:
    return (await Handwork.query("SELECT * FROM handwork WHERE issue = $1 ORDER BY id DESC LIMIT 1", issue.id))[0]


async def first(issue: Issue) -> Handwork:
    return (await Handwork.query("SELECT * FROM handwork WHERE issue = $1 ORDER BY id LIMIT 1", issue.id))[0]


async def undoing(merged: Issue) -> Issue | None:
    """The issue that has undone it, or is about to."""
    condition = "status <> 'cancelled' AND id IN (SELECT issue FROM handwork WHERE undoes = $3)"
    return next(iter(await issues.where(merged.workspace, condition, merged.id)), None)


async def note_undone(landed: Issue) -> None:
    """Undoing an undo brings back what that had taken out, and so on down."""
    undo, is_in_force = landed, True
    while work := await Handwork.first("SELECT * FROM handwork WHERE issue = $1 AND undoes IS NOT NULL", undo.id):
        undone = await Issue.get(work.undoes)
        await undone.change(undone_by=undo.number if is_in_force else 0)
        await issues.announce(undone)
        undo, is_in_force = undone, not is_in_force


async def adopting(workspace_id: int, source_id: int, branch: str) -> Issue | None:
    """The open issue that has that branch of the user's."""
    condition = f"{issues.IS_OPEN} AND source = $3 AND id IN (SELECT issue FROM handwork WHERE branch = $4)"
    return next(iter(await issues.where(workspace_id, condition, source_id, branch)), None)
