"""Goals: an outcome with its success criteria, and the issues that lead to it."""

from piccolo.columns import BigInt, Integer, Text

from core.base.store.database import fetch
from core.base.store.rows import Row, link, optional
from core.base.system.refusal import Refusal
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace
from core.work.issues.issues import Issue

MOST_FAILURES = 3
TALLY = """
    WITH RECURSIVE counted (id) AS (
        SELECT issue FROM goal_issue WHERE goal = $1
        UNION SELECT issue.id FROM issue JOIN counted ON issue.parent = counted.id
    ) SELECT count(*) FILTER (WHERE status = 'done'), count(*) FROM counted JOIN issue USING (id)
    WHERE parts = 0 AND status <> 'cancelled' AND undone_by = 0"""


class Goal(Row):
    workspace = link(Workspace)
    number = Integer()
    thread = link(Thread)
    title = Text()
    criteria = Text()
    status = Text(default="open")
    pilot = link(Person, null=True)
    """Who has put it on autopilot, if it is."""
    current = optional(BigInt)
    """The issue that autopilot waits for."""
    failures = Integer()
    reviews = Integer()
    """Like `failures`, since autopilot was switched on: how often the CEO was asked what is still missing."""
    reviewed = Integer(default=-1)
    """How many issues it had when that was last asked."""
    stopped = Text()
    """Why autopilot switched itself off."""

    rules = (
        "CREATE UNIQUE INDEX goal_number ON goal (workspace, number)",
        "ALTER TABLE goal ADD CONSTRAINT known_status CHECK (status IN ('open', 'met', 'dropped'))",
    )

    @property
    def label(self) -> str:
        return f"Goal {self.number} ({self.title})"


class GoalIssue(Row):
    goal = link(Goal)
    issue = link(Issue)

    rules = (
        "CREATE UNIQUE INDEX goal_issue_once ON goal_issue (issue)",
        "CREATE INDEX goal_issue_goal ON goal_issue (goal)",
    )


async def of(workspace_id: int) -> list[Goal]:
    return await Goal.query("SELECT * FROM goal WHERE workspace = $1 ORDER BY number", workspace_id)


async def numbered(workspace_id: int, number: int) -> Goal:
    if found := await Goal.first(
        "SELECT * FROM goal WHERE workspace = $1 AND number = $2::numeric", workspace_id, number
    ):
        return found
    raise Refusal(f"There is no goal {number}.")


async def issues_of(goal: Goal) -> list[Issue]:
    sql = "SELECT * FROM issue WHERE id IN (SELECT issue FROM goal_issue WHERE goal = $1) ORDER BY number"
    return await Issue.query(sql, goal.id)


async def tally(goal: Goal) -> tuple[int, int]:
    """How many issues are done, and of how many. An epic counts as its parts, and what was given up not at all."""
    ((done, total),) = await fetch(TALLY, goal.id)
    return done, total


async def served_by(issue: Issue) -> Goal | None:
    return await Goal.first("SELECT * FROM goal WHERE id IN (SELECT goal FROM goal_issue WHERE issue = $1)", issue.id)


async def is_on_autopilot(issue: Issue) -> bool:
    goal = await served_by(issue)
    return bool(goal and goal.pilot)
