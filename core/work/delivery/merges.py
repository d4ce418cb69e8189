"""The rows of each source's merge queue. A row is the intent, stored before the user's branch is touched."""

from piccolo.columns import Array, Boolean, Text

from core.base.jobs.queue import enqueue
from core.base.store.rows import Row, link
from core.base.system.refusal import Refusal
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.workspace.sources import Source
from core.work.issues import issue_moves
from core.work.issues.issues import Issue

MERGE_JOB = "merge"


class Merge(Row):
    issue = link(Issue)
    source = link(Source)
    approval = link(Ask, null=True)
    """None where the source merges by itself."""
    push = Boolean()
    commit = Text()
    candidate = Text()
    """`commit` rebased on `onto`, to land. In a batch, the checks have passed on the last one's alone."""
    onto = Text()
    state = Text(default="queued")
    waiting_for = Text()
    may_stash = Array(Text())
    """The uncommitted files in its way that the user has agreed to have put aside."""

    rules = (
        "CREATE UNIQUE INDEX merge_once ON merge (issue) WHERE state <> 'void'",
        "CREATE UNIQUE INDEX merge_one_per_approval ON merge (approval)",
        "CREATE INDEX merge_queue ON merge (source) WHERE state IN ('queued', 'landing')",
        "ALTER TABLE merge ADD CONSTRAINT known_state CHECK (state IN ('queued', 'landing', 'merged', 'void'))",
    )


async def join_queue(issue: Issue, approval: Ask | None, *, push: bool = False) -> None:
    await issue_moves.move(issue, "merging")
    commit = approval.subject if approval else issue.commit
    await Merge.add(issue=issue.id, source=issue.source, approval=approval and approval.id, commit=commit, push=push)
    await enqueue(MERGE_JOB, issue.source)


async def queue_of(source_id: int) -> list[Merge]:
    return await Merge.query(
        "SELECT * FROM merge WHERE source = $1 AND state IN ('queued', 'landing') ORDER BY id", source_id
    )


async def pending_for(issue: Issue) -> Merge | None:
    return next((merge for merge in await queue_of(issue.source) if merge.issue == issue.id), None)


def may_go_on(merge: Merge, issue: Issue) -> bool:
    """A follow-up holds it, unless it is too late for that."""
    return issue.is_at("merging") and (merge.state == "landing" or not issue.follow_up)


async def void(issue: Issue) -> None:
    """Take the issue out of the queue, unless it is too late for that."""
    if merge := await pending_for(issue):
        if merge.state == "landing":
            raise Refusal(f"#{issue.number} is being merged at this moment. Further changes need a new issue.")
        await drop(merge, issue)


async def drop(merge: Merge, issue: Issue) -> None:
    await merge.change(state="void")
    await asks.withdraw(await asks.open_about(issue.workspace, issue.id, "stash"), "it no longer waits to merge.")


async def withdraw_card(issue: Issue, why: str) -> None:
    await asks.withdraw(await asks.open_about(issue.workspace, issue.id, "merge"), why)
