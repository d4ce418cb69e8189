"""A workspace's goals, and how far each has come."""

from dataclasses import dataclass

from core.base.system.text_length import one_line
from core.control.reports.status_reports import section
from core.work.issues import goals, issues
from core.work.issues.goals import MOST_FAILURES, Goal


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


async def goals_of(workspace_id: int, *, closed_too: bool = False) -> list[GoalFacts]:
    return [await goal_facts(each) for each in await goals.of(workspace_id) if closed_too or each.status == "open"]


async def goal_facts(goal: Goal) -> GoalFacts:
    linked = await goals.issues_of(goal)
    rows: list[dict[str, object]] = [
        {"number": each.number, "title": each.title, "status": each.status} for each in linked
    ]
    failed = f", {goal.failures} of {MOST_FAILURES} failures" if goal.failures else ""
    state = (
        f"on autopilot{failed}" if goal.pilot else f"autopilot stopped. {goal.stopped}" if goal.stopped else goal.status
    )
    left = [f"{each.label}: {issues.progress(each)}" for each in linked if not each.is_closed]
    lines = [
        f"{goal.label}: {state}",
        f"Met when: {one_line(goal.criteria, 400)}" if goal.criteria else "It has no success criteria yet.",
        section(done := f"{sum(each.status == 'done' for each in linked)} of {len(linked)} issues done", left) or done,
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
        "\n".join(lines),
    )
