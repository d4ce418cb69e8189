"""A workspace's goals, and how far each has come."""

from dataclasses import dataclass

from core.control.actions.issues import goal_acts
from core.work.issues import goals
from core.work.issues.goals import Goal

NO_GOALS = "There are no goals."


@dataclass(frozen=True)
class GoalFacts:
    number: int
    title: str
    criteria: str
    status: str
    autopilot: bool
    failures: int
    stopped: str
    issues: list[dict[str, object]]
    summary: str
    done: int
    total: int


async def goals_of(workspace_id: int, *, closed_too: bool = False) -> list[GoalFacts]:
    return [await goal_facts(each) for each in await goals.of(workspace_id) if closed_too or each.status == "open"]


def as_text(found: list[GoalFacts]) -> str:
    return "\n\n".join(each.summary for each in found) or NO_GOALS


async def goal_facts(goal: Goal) -> GoalFacts:
    linked = await goals.issues_of(goal)
    rows: list[dict[str, object]] = [
        {"number": each.number, "title": each.title, "status": each.status} for each in linked
    ]
    return GoalFacts(
        goal.number,
        goal.title,
        goal.criteria,
        goal.status,
        bool(goal.pilot),
        goal.failures,
        goal.stopped,
        rows,
        await goal_acts.summary(goal),
        *await goals.tally(goal),
    )
