"""A goal on autopilot: the CEO is given its next issue when the last has ended. Safe to repeat."""

from core.control.actions.authority import as_boss
from core.control.actions.issues import issue_edit
from core.control.actions.issues.issue_edit import Edit
from core.team.agents import agents
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.turns import leases
from core.team.workspace import events, people
from core.team.workspace.people import Person
from core.work.issues import goals, issues, links, record
from core.work.issues.goals import MOST_FAILURES, Goal
from core.work.issues.issues import Issue

MOST_REVIEWS = 3
PILOTED = """
    SELECT goal.* FROM goal JOIN workspace ON workspace.id = goal.workspace
    WHERE pilot IS NOT NULL AND NOT paused AND workspace = $1 ORDER BY goal.id"""
REVIEW = """{label} is on autopilot, and has no open issue. Its success criteria:

{criteria}

Its issues so far: {issues}

Check the criteria against the sources. If they are met, call set_goal with `met`. If not, file what is missing with \
no assignee and link it with set_goal: you will be given the issues one at a time."""


async def steer(workspace_id: int) -> None:
    """Call this with the workspace locked."""
    for goal in await Goal.query(PILOTED, workspace_id):
        pilot, issues = await Person.get(goal.pilot), await goals.issues_of(goal)
        if not people.reaches(await people.role_of(pilot, workspace_id), "approver"):
            await _stop(goal, f"{pilot.name}, who switched it on, may no longer approve.")
        elif await _last_has_ended(goal, issues):
            await _go_on(goal, pilot, issues)


async def stop_all(workspace_id: int, why: str) -> None:
    for goal in await goals.of(workspace_id):
        if goal.pilot:
            await _stop(goal, why)


async def cards_of(goal: Goal) -> list[Ask]:
    return [ask for ask in await asks.open_in(goal.workspace) if (ask.kind, ask.subject) == ("goal", str(goal.id))]


async def _last_has_ended(goal: Goal, issues: list[Issue]) -> bool:
    """One that is stuck, flagged or cancelled has failed. Its card stays for a person, and the goal moves on."""
    last = next((each for each in issues if each.id == goal.current), None)
    if last and await _is_moving(last):
        return False
    if goal.current:
        await goal.change(current=None, failures=goal.failures + bool(last and last.status != "done"))
    return True


async def _go_on(goal: Goal, pilot: Person, issues: list[Issue]) -> None:
    if goal.failures >= MOST_FAILURES:
        await _stop(goal, f"{MOST_FAILURES} of its issues have failed.")
        return
    left = sorted((each for each in issues if not each.is_closed), key=lambda each: each.urgency)
    for issue in left:
        if await _is_moving(issue) and not await links.open_blockers(issue):
            await goal.change(current=issue.id)
            return
    for issue in left:
        if issue.status in ("todo", "backlog") and not (
            issue.assignee or issue.flag or await links.hold_on(issue, "manager")
        ):
            await _hand_to_ceo(goal, pilot, issue)
            return
    if not left:
        await _review(goal, issues)


async def _is_moving(issue: Issue) -> bool:
    """An epic is, for as long as one of its parts is."""
    if issue.is_closed or issue.status == "blocked" or issue.flag:
        return False
    parts = [each for each in await links.parts_of(issue) if not each.is_closed] if issue.epic else []
    if parts and all(each.assignee for each in parts):
        return any([await _is_moving(each) for each in parts])
    return bool(issue.assignee or issue.step)


async def _hand_to_ceo(goal: Goal, pilot: Person, issue: Issue) -> None:
    """From there on it is an issue like any other that a manager has: reminded of once, and then flagged."""
    await record.add(
        issue, f"Next for {goal.label}, which is on autopilot. Its success criteria: {goal.criteria or 'none'}"
    )
    await goal.change(current=issue.id)
    async with as_boss(pilot, goal.workspace, "approver") as boss:
        await issue_edit.apply(boss, issue, Edit(assignee=boss.top.name))


async def _review(goal: Goal, linked: list[Issue]) -> None:
    ceo = await agents.ceo(goal.workspace)
    is_busy = await leases.running(ceo.id) or await mail.will_wake(ceo.id) or await mail.awaits_an_answer(ceo.id)
    if is_busy or await cards_of(goal) or await asks.open_for(ceo, "question"):
        return
    if goal.reviewed == len(linked) or goal.reviews >= MOST_REVIEWS:
        await _stop(goal, "It has no issue left, and is not yet known to be met.")
        return
    await goal.change(reviews=goal.reviews + 1, reviewed=len(linked))
    listed = "; ".join(f"{each.label} ({issues.progress(each)})" for each in linked[-50:]) or "none"
    body = REVIEW.format(label=goal.label, criteria=goal.criteria or "None were given: go by its title.", issues=listed)
    await mail.send(ceo, "note", body, thread=goal.thread)


async def _stop(goal: Goal, why: str) -> None:
    await goal.change(pilot=None, current=None, stopped=why)
    await events.emit(
        goal.thread, "notice", f"Autopilot has stopped on {goal.label}. {why} /goals {goal.number} on starts it again."
    )
