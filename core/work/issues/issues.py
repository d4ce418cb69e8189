"""Issues: what was asked for, and how far along its way it is."""

from datetime import datetime
from typing import Any

from piccolo.columns import Array, BigInt, Boolean, Integer, Text, Timestamptz

from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link, optional
from core.base.system.refusal import Refusal
from core.team.agents.agents import Agent
from core.team.workspace import events
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace
from core.work.issues.fields import PRIORITIES, valid_text, valid_title
from core.work.issues.issue_steps import APPROVED_STEPS, STATUS_AT, STEPS, Step

CLOSED = ("done", "cancelled")
IS_OPEN = "status NOT IN ('done', 'cancelled')"
IS_TROUBLED = "(flag <> '' OR status = 'blocked' OR step = 'merging')"
FOREMOST_FIRST = """(assignee IS NULL AND step = '' AND parts = 0), (status = 'backlog'),
    array_position(ARRAY['critical', 'high', 'medium', 'low'], priority), number DESC"""
LATEST = "latest"


class Issue(Row):
    workspace = link(Workspace)
    number = Integer()
    title = Text()
    description = Text()
    requirements = Text()
    priority = Text(default="medium")
    labels = Array(Text())
    revision = Integer(default=1)
    """Counts edits, and not the steps that code takes."""
    parent: Any = link("self", null=True)
    epic = Boolean()
    parts = Integer()
    parts_done = Integer()
    """Like an epic's status, derived from its issues. Cancelled ones do not count."""
    plan = Text()
    """Empty, "wanted" or "approved". While one is wanted, nothing in it or under it is built."""
    flag = Text()
    """Why a person should look."""
    troubled = optional(Timestamptz)
    """When it was last blocked or flagged."""
    turn = optional(BigInt)
    """The one in which it was filed."""
    source = link(Source, null=True)
    thread = link(Thread)
    """Where it was asked for."""
    manager = link(Agent)
    """Who is told when it is done or stuck."""
    assignee = link(Agent, null=True)
    builder = link(Agent, null=True)
    """Who last had its clone. That stays set after a handover, since the work does."""
    reviewer = link(Agent, null=True)
    status = Text(default="todo")
    step = Text()
    """One of `issue_steps.STEPS`. A blocked issue keeps its step, to go on from there."""
    reason = Text()
    """Why it is blocked or cancelled."""
    base = Text()
    """The commit of the target branch on which the builder's clone stands."""
    onto = Text()
    """The commit to which that clone is being moved, or `LATEST`."""
    commit = Text()
    """The submitted work, as one commit on `base`. Checks, review and approval all name it."""
    summary = Text()
    checked_with = Text()
    """The check command that `commit` has been through; empty when there is none."""
    proof = Text()
    """A `Proof` of `commit`, once its checks have passed."""
    objections = Array(Text())
    """Those of `issue_proofs.OBJECTIONS` for which it has gone back, and the findings that `insisted` is for."""
    insisted = Text()
    """Why it stands in spite of them, as a line of its card."""
    card_lines = Array(Text())
    """What else its merge card says of `commit`, in our own words. New work empties it."""
    pages = Array(Text())
    """The paths in the app that show the change, as its builder last named them."""
    pictures = Text()
    """`Pictures` of those, once they have been taken or have failed."""
    step_seconds = Integer()
    """How long code has worked on it, in all its set-ups and checks."""
    follow_up = Text()
    """A `follow_ups.Kind`, from mail that wakes its builder after `commit` until it submits or has changed nothing."""
    broken_base = Text()
    """The commit of the target branch whose own failure it waits for a person to look at."""
    mends_base = Boolean()
    """Whether a person said that such a failure is its builder's to mend."""
    review = Text()
    reservation = Text()
    """What the reviewer doubts, although it has approved."""
    landed = Text()
    undone_by = Integer()
    """The number of the issue whose merge has taken this one's out again."""
    closed = optional(Timestamptz)
    domain = Text()
    """Of the submitted files."""
    bounces = Integer()
    returned_by = Array(Text())
    """Whether "checks", a "reviewer" or a "person" ever sent the change back."""
    reminded = Boolean()
    taken_by = Text()
    """The name of whoever has it, at the step "taken"."""
    begun_by = link(Person, null=True)
    """The approver who asked for it, for as long as nobody less has steered it."""
    link = Text()
    """The address on a code host that it came from."""

    rules = (
        "CREATE UNIQUE INDEX issue_number ON issue (workspace, number)",
        "CREATE INDEX issue_open ON issue (workspace) WHERE status NOT IN ('done', 'cancelled')",
        "CREATE INDEX issue_under_way ON issue (id) WHERE step <> ''",
        """ALTER TABLE issue ADD CONSTRAINT known_status
           CHECK (status IN ('backlog', 'todo', 'in_progress', 'in_review', 'blocked', 'done', 'cancelled'))""",
        f"ALTER TABLE issue ADD CONSTRAINT known_step CHECK (step IN {STEPS})",
        """ALTER TABLE issue ADD CONSTRAINT done_means_merged
           CHECK (status <> 'done' OR builder IS NULL OR landed <> '')""",
        "ALTER TABLE issue ADD CONSTRAINT known_priority CHECK (priority IN ('low', 'medium', 'high', 'critical'))",
        "ALTER TABLE issue ADD CONSTRAINT nobody_reviews_itself CHECK (reviewer <> assignee)",
        "CREATE INDEX issue_parent ON issue (parent) WHERE parent IS NOT NULL",
        f"CREATE INDEX issue_foremost ON issue (workspace, {FOREMOST_FIRST}) WHERE {IS_OPEN}",
        f"CREATE INDEX issue_troubled ON issue (workspace) WHERE {IS_TROUBLED}",
        f"CREATE INDEX issue_reviewer ON issue (reviewer) WHERE reviewer IS NOT NULL AND {IS_OPEN}",
        "CREATE INDEX issue_epic ON issue (workspace) WHERE epic",
        "CREATE INDEX issue_unplanned ON issue (workspace) WHERE plan = 'wanted'",
        "CREATE INDEX issue_turn ON issue (turn) WHERE turn IS NOT NULL",
        f"CREATE INDEX issue_assigned ON issue (workspace, assignee) WHERE assignee IS NOT NULL AND {IS_OPEN}",
    )

    async def change(self, **values: Any) -> None:
        if "step" in values:
            raise TypeError("Only issue_moves.set_step writes an issue's step.")
        await super().change(**values)

    @property
    def label(self) -> str:
        return f"#{self.number} {self.title}"

    @property
    def is_closed(self) -> bool:
        return self.status in CLOSED

    @property
    def is_stuck(self) -> bool:
        """Blocked in the middle of a step, and so behind a card."""
        return self.status == "blocked" and bool(self.step)

    @property
    def has_builder(self) -> bool:
        return self.builder is not None and self.builder == self.assignee

    @property
    def is_built_on(self) -> bool:
        """By a builder, or by a person."""
        return bool(self.builder or self.base or self.commit)

    @property
    def waits_for_follow_up(self) -> bool:
        """Checks and review go on meanwhile."""
        return bool(self.follow_up) and self.step in APPROVED_STEPS

    @property
    def urgency(self) -> tuple[int, int]:
        """Sorts what to do first to the front."""
        return -PRIORITIES.index(self.priority), self.number

    @property
    def is_started(self) -> bool:
        """Whether its assignee has been given its record, and still has the issue."""
        is_managed = self.status == "in_progress" and not self.step
        return self.assignee is not None and (is_managed or self.is_worked_on_by(self.assignee))

    def is_worked_on_by(self, agent_id: int) -> bool:
        """Whether that builder, reviewer or scout has been started on it, and is still on it."""
        is_started = agent_id == self.assignee and bool(self.step) and (self.has_builder or self.step == "researching")
        is_away = self.is_closed or self.step in ("taken", "receiving")
        return not is_away and (is_started or (agent_id == self.reviewer and bool(self.commit)))

    def is_at(self, step: Step) -> bool:
        return self.step == step and self.status == STATUS_AT[step]


async def add(
    manager: Agent, thread: int, title: str, description: str, source: Source | None, **values: object
) -> Issue:
    issue = await Issue.add(
        workspace=manager.workspace,
        number=await next_number(manager.workspace),
        title=valid_title(title),
        description=valid_text(description, "A description"),
        source=source.id if source else None,
        thread=thread,
        manager=manager.id,
        **values,
    )
    await announce(issue)
    return issue


async def next_number(workspace_id: int) -> int:
    return int(await fetch_value("SELECT coalesce(max(number), 0) + 1 FROM issue WHERE workspace = $1", workspace_id))


async def announce(issue: Issue) -> None:
    await events.emit(issue.thread, "issue", issue=issue.id)


async def revise(issue: Issue) -> None:
    await issue.change(revision=issue.revision + 1)


async def numbered(workspace_id: int, number: int) -> Issue:
    found = await Issue.query("SELECT * FROM issue WHERE workspace = $1 AND number = $2::numeric", workspace_id, number)
    if not found:
        raise Refusal(f"There is no issue #{number}.")
    return found[0]


async def open_in(workspace_id: int) -> list[Issue]:
    return await where(workspace_id, IS_OPEN)


async def where(workspace_id: int, condition: str, *arguments: object, newest: int | None = None) -> list[Issue]:
    """In order of number. `condition` is our own SQL, and its arguments start at $3."""
    sql = f"SELECT * FROM issue WHERE workspace = $1 AND ({condition}) ORDER BY number DESC LIMIT $2"
    return (await Issue.query(sql, workspace_id, newest, *arguments))[::-1]


async def count_open(workspace_id: int) -> int:
    return int(await fetch_value(f"SELECT count(*) FROM issue WHERE workspace = $1 AND {IS_OPEN}", workspace_id))


async def in_hand(workspace_id: int) -> list[Issue]:
    """The open ones that somebody has: few, however large the backlog."""
    return await where(workspace_id, f"assignee IS NOT NULL AND {IS_OPEN}")


async def staff_of(issue: Issue) -> list[Agent]:
    """Its assignee first, and then its reviewer and any scouts."""
    sql = "SELECT * FROM agent WHERE (issue = $1 OR id IN ($2, $3)) AND NOT retired ORDER BY id = $2 DESC, id"
    return await Agent.query(sql, issue.id, issue.assignee, issue.reviewer)


async def workspaces_at_work() -> list[int]:
    sql = f"""SELECT workspace FROM issue WHERE step <> '' OR plan = 'wanted' AND {IS_OPEN}
        UNION SELECT workspace FROM issue WHERE assignee IS NOT NULL AND {IS_OPEN}"""
    return [row[0] for row in await fetch(sql)]


async def latest_in(workspace_id: int, limit: int | None = None) -> list[Issue]:
    return await where(workspace_id, "true", newest=limit)


async def done_since(workspace_id: int, since: datetime) -> list[Issue]:
    sql = "SELECT * FROM issue WHERE workspace = $1 AND status = 'done' AND closed >= $2 ORDER BY closed"
    return await Issue.query(sql, workspace_id, since)


async def under_way() -> list[Issue]:
    return await Issue.query("SELECT * FROM issue WHERE step <> '' ORDER BY id")


def progress(issue: Issue) -> str:
    """Where it stands, in a few words."""
    if issue.undone_by:
        return f"undone by #{issue.undone_by}"
    if issue.landed:
        return f"merged as {issue.landed[:7]}"
    if issue.is_closed or issue.status == "blocked":
        return "stuck" if issue.is_stuck else issue.status
    if issue.step == "taken":
        return f"taken over by {issue.taken_by}"
    if issue.waits_for_follow_up:
        return "its builder is on a follow-up"
    if issue.broken_base:
        return "held up by the source's set-up or checks"
    if issue.plan == "wanted":
        return "no plan approved yet"
    if issue.parts:
        return f"{issue.parts_done} of {issue.parts} done"
    words = {"checking": "running checks", "reviewing": "in review", "approval": "waiting for approval"}
    words |= {"receiving": "being set up", "publishing": "being pushed", "published": "in a pull request"}
    todo = "waiting to start" if issue.assignee else "not started"
    return words.get(issue.step, issue.step) or (todo if issue.status == "todo" else issue.status.replace("_", " "))
