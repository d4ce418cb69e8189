"""Setting goals, linking issues to them, and saying that one is met. Only a person can say that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from core.base.store.database import fetch
from core.base.system.refusal import Clash, Refusal
from core.base.system.text_length import clip, one_line
from core.base.system.text_lists import section
from core.control.actions.act_result import ActResult
from core.control.actions.authority import Boss, as_boss, people_heard
from core.control.actions.issues import goal_autopilot
from core.team.agents import agents
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.permissions.rights import Actor
from core.team.turns.leases import Lease
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.work.issues import goals, issues
from core.work.issues.fields import valid_title
from core.work.issues.goals import MOST_FAILURES, Goal

LONGEST_CRITERIA = 3000
MOST_OPEN_GOALS = 50
MOST_ISSUES = 500
NOT_YET = Option("not_yet", "Not yet", "Not yet met")
LINK = "INSERT INTO goal_issue (goal, issue) VALUES ($1, $2) ON CONFLICT (issue) DO UPDATE SET goal = $1"

Status = Literal["open", "met", "dropped"]


@dataclass(frozen=True)
class GoalEdit:
    """What is None stays as it is."""

    title: str | None = None
    criteria: str | None = None
    link: Sequence[int] = ()
    unlink: Sequence[int] = ()
    autopilot: bool | None = None
    status: Status | None = None


async def add(actor: Actor, thread: Thread, edit: GoalEdit) -> ActResult[Goal]:
    async with as_boss(actor, thread.workspace, "member") as boss:
        present = await goals.of(thread.workspace)
        if sum(each.status == "open" for each in present) >= MOST_OPEN_GOALS:
            raise Refusal(f"A workspace has at most {MOST_OPEN_GOALS} open goals.")
        title = valid_title(edit.title or "")
        goal = next(
            (each for each in present if (each.title.casefold(), each.status) == (title.casefold(), "open")), None
        )
        if goal:
            return await _add_to(boss, goal, edit)
        goal = await Goal.add(workspace=thread.workspace, number=len(present) + 1, thread=thread.id, title=title)
        return await _apply(boss, goal, edit)


async def change(actor: Actor, workspace_id: int, number: int, edit: GoalEdit) -> ActResult[Goal]:
    async with as_boss(actor, workspace_id, "member") as boss:
        return await _apply(boss, await goals.numbered(workspace_id, number), edit)


async def decided(ask: Ask, person: Person) -> None:
    goal = await Goal.get(int(ask.subject))
    if ask.is_yes:
        await _close(goal, "met", person.name)
        return
    body = f"{goal.label} is not met yet. {ask.words}\n\nFile what is missing, and link it with set_goal."
    await mail.send(await agents.ceo(ask.workspace), "decision", body, sender=person, thread=ask.thread)


async def summary(goal: Goal) -> str:
    linked = await goals.issues_of(goal)
    done = "{} of {} issues done".format(*await goals.tally(goal))
    left = [f"{each.label}: {issues.progress(each)}" for each in linked if not each.is_closed]
    lines = [
        f"{goal.label}: {_state_of(goal)}",
        f"Met when: {one_line(goal.criteria, 400)}" if goal.criteria else "It has no success criteria yet.",
        section(done, left) or done,
    ]
    return "\n".join(lines)


def _state_of(goal: Goal) -> str:
    if goal.pilot and goal.failures:
        return f"on autopilot, {goal.failures} of {MOST_FAILURES} failures"
    if goal.pilot:
        return "on autopilot"
    return f"autopilot stopped. {goal.stopped}" if goal.stopped else goal.status


async def _add_to(boss: Boss, twin: Goal, edit: GoalEdit) -> ActResult[Goal]:
    """A goal that is set again keeps its title and its criteria."""
    criteria = (edit.criteria or "").strip()
    if twin.criteria and criteria not in ("", twin.criteria):
        raise Clash(f"{twin.label} is open already, with other criteria: change that goal, or choose another title.")
    changed = await _apply(boss, twin, replace(edit, title=None, criteria=criteria or None))
    return ActResult(changed.facts, f"That goal is open already.\n{changed.sentence}")


async def _apply(boss: Boss, goal: Goal, edit: GoalEdit) -> ActResult[Goal]:
    if goal.pilot or edit.status or edit.autopilot is not None:
        await boss.require("approver")
    if edit.title is not None:
        await goal.change(title=valid_title(edit.title))
    if edit.criteria is not None and edit.criteria.strip() != goal.criteria:
        await _set_criteria(boss, goal, edit.criteria.strip())
    taken = await _link(goal, edit)
    if edit.status and isinstance(boss.actor, Lease):
        await _ask_if_met(boss, goal)
    elif edit.status:
        await _close(goal, edit.status, boss.name)
    if edit.autopilot is not None and (edit.autopilot != bool(goal.pilot) or goal.stopped):
        pilot = await _pilot_for(boss, goal) if edit.autopilot else None
        await goal.change(pilot=pilot, current=None, failures=0, reviews=0, reviewed=-1, stopped="")
    await goal_autopilot.steer(goal.workspace)
    goal = await Goal.get(goal.id)
    return ActResult(goal, "\n".join([await summary(goal), *taken]))


async def _set_criteria(boss: Boss, goal: Goal, criteria: str) -> None:
    if len(criteria) > LONGEST_CRITERIA:
        raise Refusal(f"The criteria take at most {LONGEST_CRITERIA:,} characters.")
    if goal.criteria and isinstance(boss.actor, Lease) and not await people_heard(boss.actor):
        raise Refusal("The criteria change only when a person asks for that.")
    await asks.withdraw(await goal_autopilot.cards_of(goal), "its criteria have changed.")
    await goal.change(criteria=criteria)


async def _link(goal: Goal, edit: GoalEdit) -> list[str]:
    """An issue has one goal, and is taken only from one that has ended. Returns a sentence for each that was."""
    if len(await goals.issues_of(goal)) + len(edit.link) > MOST_ISSUES or len(edit.unlink) > MOST_ISSUES:
        raise Refusal(f"A goal has at most {MOST_ISSUES} issues: group them under epics, and link those.")
    taken = []
    for number in edit.link:
        issue = await issues.numbered(goal.workspace, number)
        former = await goals.served_by(issue)
        if former and former.id != goal.id:
            if former.status == "open":
                raise Clash(f"#{number} belongs to {former.label}: unlink it there first.")
            taken.append(f"#{number} is no longer part of {former.label}.")
        await fetch(LINK, goal.id, issue.id)
    for number in edit.unlink:
        issue = await issues.numbered(goal.workspace, number)
        await fetch("DELETE FROM goal_issue WHERE goal = $1 AND issue = $2", goal.id, issue.id)
    return taken


async def _pilot_for(boss: Boss, goal: Goal) -> int:
    """The CEO switches it on only while it is answering somebody who could."""
    if goal.status != "open":
        raise Refusal(f"{goal.label} is {goal.status}.")
    for person_id in await people_heard(boss.actor) if isinstance(boss.actor, Lease) else [boss.actor.id]:
        if people.reaches(await people.role_of(await Person.get(person_id), goal.workspace), "approver"):
            return int(person_id)
    raise Refusal("Autopilot starts only when a person who may approve asks for it.")


async def _ask_if_met(boss: Boss, goal: Goal) -> None:
    if goal.status != "open":
        raise Refusal(f"{goal.label} is {goal.status} already.")
    issues = await goals.issues_of(goal)
    done = f"{sum(each.status == 'done' for each in issues)} of its {len(issues)} issues are done."
    text = f"{boss.name} thinks so. {done} Reply to this card to say what is missing."
    options = Option("met", "It is met", "Met"), NOT_YET
    card = Card(f"Is this goal met: {goal.title}?", options, text, clip(goal.criteria, LONGEST_CRITERIA), NOT_YET)
    await asks.raise_ask(goal.workspace, goal.thread, "goal", card, subject=str(goal.id))


async def _close(goal: Goal, status: Status, name: str) -> None:
    """Its issues stay as they are."""
    await goal.change(status=status, stopped="", **{} if status == "open" else {"pilot": None, "current": None})
    await asks.withdraw(await goal_autopilot.cards_of(goal), f"{name} said that it is {status}.")
