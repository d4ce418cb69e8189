"""Editing an issue's fields."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.act_result import ActResult
from core.control.actions.authority import Boss, as_boss
from core.control.actions.issues import issue_assign, issue_progress, issue_status
from core.control.actions.lifecycle import dispatch, issue_closure, issue_trust
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.permissions.rights import Actor, behind
from core.team.workspace import sources
from core.work.issues import issues, links, plans, record
from core.work.issues.fields import PRIORITIES, STATUSES, valid_choice, valid_labels, valid_text, valid_title
from core.work.issues.issues import Issue


@dataclass(frozen=True)
class Edit:
    """What is None stays as it is."""

    title: str | None = None
    description: str | None = None
    requirements: str | None = None
    priority: str | None = None
    labels: Sequence[str] | None = None
    source: str | None = None
    parent: int | None = None
    """An issue's number, or 0 for none."""
    blockers: Sequence[int] | None = None
    plan: bool | None = None
    """Whether a plan has to be approved first."""
    reviewer: str | None = None
    assignee: str | None = None
    status: str | None = None
    reason: str = ""

    @property
    def given(self) -> list[str]:
        return [each.name for each in fields(self) if each.name != "reason" and getattr(self, each.name) is not None]


async def edit(
    actor: Actor,
    workspace_id: int,
    number: int,
    change: Edit,
    revision: int | None = None,
    settings: Settings | None = None,
) -> ActResult[Issue]:
    """With the `revision` that the actor saw, nobody's edit since then is overwritten."""
    async with as_boss(actor, workspace_id, "member", settings) as boss:
        issue = await issues.numbered(workspace_id, number)
        boss.require_say_over(issue)
        if revision is not None and revision != issue.revision:
            raise Refusal(
                f"#{number} has been edited since revision {revision}, and is at {issue.revision}. "
                "Nothing was changed: read it again first."
            )
        if not (change.given or change.reason.strip()):
            raise Refusal("Say what to change.")
        await issues.revise(issue)
        if {"title", "description", "requirements"}.intersection(change.given):
            await issue_trust.note_steering(actor, issue)
        await apply(boss, issue, change)
        if plain := [name for name in change.given if name not in ("assignee", "status")]:
            await record.add(issue, f"Changed its {', '.join(plain)}.", boss.name)
        await _tell_assignee(boss, await Issue.get(issue.id), change)
        await issues.announce(issue)
        await dispatch.dispatch(workspace_id)
        issue = await Issue.get(issue.id)
        priority = f"{issue.priority} priority, " if change.priority else ""
        return ActResult(issue, f"{issue.label}: {priority}{await issue_progress.standing(issue)}.")


async def apply(boss: Boss, issue: Issue, change: Edit) -> None:
    """What can hold an issue comes first, so that assigning it in the same breath does not start it."""
    if values := await _plain_values(issue, change):
        await issue.change(**values)
    if change.blockers is not None:
        await links.set_blockers(issue, [await issues.numbered(issue.workspace, each) for each in change.blockers])
    if change.parent is not None:
        await put_under(boss, issue, await issues.numbered(issue.workspace, change.parent) if change.parent else None)
    if change.plan is not None:
        await _want_plan(boss, issue, wanted=change.plan)
    status = None if change.status is None else valid_choice(change.status, STATUSES, "a status")
    if status in ("backlog", "todo") and issue.is_closed:
        await issue_status.set_status(boss, issue, status, change.reason)
    if change.assignee is not None:
        await issue_assign.assign(boss, issue, change.assignee)
    if change.reviewer is not None:
        await issue_assign.name_reviewer(boss, await Issue.get(issue.id), change.reviewer)
    if status and not (change.assignee and status in ("todo", "in_progress")):
        await issue_status.set_status(boss, await Issue.get(issue.id), status, change.reason.strip())
    elif change.reason.strip():
        await _give_reason(boss, await Issue.get(issue.id), valid_text(change.reason.strip(), "A reason"))
    if {"title", "description", "requirements", "parent", "blockers"}.intersection(change.given):
        await plans.withdraw_cards(issue)


async def put_under(boss: Boss, issue: Issue, epic: Issue | None) -> None:
    if epic and not can_be_epic(boss, epic):
        raise Refusal(f"#{epic.number} is being built as one change, and cannot have parts.")
    before, former = await links.epics_above(issue), issue.parent
    if epic:
        boss.require_say_over(epic)
    if any(each.plan == "wanted" for each in before):
        if not boss.is_person:
            raise Refusal(f"#{issue.number} is part of a plan that waits for a person: cancel it, or leave it there.")
        await boss.require("approver")
        await plans.withdraw_cards(issue)
    await links.set_parent(issue, epic)
    for epic_id in filter(None, {former, issue.parent}):
        await issue_closure.roll_up(epic_id)


def can_be_epic(boss: Boss, issue: Issue) -> bool:
    owner = boss.chart.agents.get(issue.assignee)
    return not (issue.is_built_on or issue.step) and (owner is None or boss.chart.role(owner).kind == "manager")


async def _plain_values(issue: Issue, change: Edit) -> dict[str, object]:
    values: dict[str, object] = {}
    if change.title is not None:
        values["title"] = valid_title(change.title)
    if change.description is not None:
        values["description"] = valid_text(change.description, "A description")
    if change.requirements is not None:
        values["requirements"] = valid_text(change.requirements, "The list of requirements")
    if change.priority is not None:
        values["priority"] = valid_choice(change.priority, PRIORITIES, "a priority")
    if change.labels is not None:
        values["labels"] = valid_labels(change.labels)
    if change.source is not None:
        values["source"] = sources.choose(await sources.of(issue.workspace), change.source).id
        if (issue.is_built_on or issue.step in ("taken", "receiving")) and values["source"] != issue.source:
            raise Refusal(f"#{issue.number} has a clone of its source: file a new issue for another.")
    return values


async def _give_reason(boss: Boss, issue: Issue, reason: str) -> None:
    """With no new status, it is the reason for the present one, or else only goes into the record."""
    if issue.status in ("blocked", "cancelled") and boss.is_person:
        await issue.change(reason=reason)
    await record.add(issue, f"Reason: {reason}", boss.name)


async def _want_plan(boss: Boss, issue: Issue, *, wanted: bool) -> None:
    if wanted and (issue.step or issue.is_closed):
        raise Refusal(f"It is too late for a plan: #{issue.number} is {issues.progress(issue)}.")
    if not wanted and issue.plan == "wanted":
        if not boss.is_person:
            raise Refusal("Only a person can do without a plan that is wanted: call propose_plan.")
        await boss.require("approver")
        await asks.withdraw(await asks.open_about(issue.workspace, issue.id, "plan"), f"{boss.name} needs no plan.")
    await issue.change(plan="wanted" if wanted else "", reminded=False)


async def _tell_assignee(boss: Boss, issue: Issue, change: Edit) -> None:
    if not issue.is_started or (issue.assignee == boss.top.id and not boss.is_person):
        return
    if change.assignee is None and (change.description is not None or change.requirements is not None):
        body = f"{issue.label} has been changed, and now reads:\n\n{issue.description}\n\n{issue.requirements}"
        await mail.send(
            await Agent.get(issue.assignee),
            "message",
            body.strip()[: mail.LONGEST_BODY],
            sender=behind(boss.actor),
            thread=issue.thread,
            issue=issue.id,
            wakes=issue.status != "blocked",
        )
