"""A person's answer on a merge card, which ends the wait at the step "approval" or "published"."""

from core.base.system.refusal import Refusal
from core.control.actions.knowledge import memory_acts
from core.control.actions.lifecycle import rework
from core.team.messages.asks import Ask
from core.team.workspace import events
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace
from core.work.delivery import merges, pulls
from core.work.issues import issue_moves, record
from core.work.issues.issues import Issue

PUSH = "push"


async def decided(ask: Ask, person: Person) -> None:
    issue = await Issue.get(ask.issue)
    if not (issue.is_at("approval") or issue.is_at("published")) or issue.commit != ask.subject:
        raise Refusal(f"#{issue.number} has changed since this card was made, so nothing was done.")
    if issue.follow_up:
        raise Refusal(f"The builder of #{issue.number} is working on a follow-up, so nothing was done.")
    if ask.is_yes:
        await _approve(issue, ask, person)
    else:
        await issue_moves.move(issue, "building", returned_by=sorted({*issue.returned_by, "person"}))
        await rework.tell_builder(issue, f"Changes requested:\n\n{ask.words}", sender=person)
        await memory_acts.note_objection(person, issue, ask.words)


async def _approve(issue: Issue, ask: Ask, person: Person) -> None:
    pull = await pulls.of(issue)
    if pull and issue.step == "published":
        await record.add(issue, f"Approved merging {pull.url} at {pull.head[:10]}.", person.name)
        await pull.change(merge_on=pull.head)
        await issue_moves.resume(issue)
    elif pull:
        await record.add(issue, f"Approved pushing {issue.commit[:10]}, and later work on it.", person.name)
        await pull.change(allowed=True)
        await issue_moves.move(issue, "publishing")
    else:
        await record.add(issue, f"Approved merging {issue.commit[:10]}.", person.name)
        source = await Source.get(issue.source)
        await merges.join_queue(issue, ask, push=ask.choice == PUSH or source.cloned)
    workspace = await Workspace.get(ask.workspace)
    if workspace.paused:
        await events.emit(ask.thread, "progress", f"{workspace.name} is paused. #{issue.number} lands when you resume.")
