"""Filing issues, and grouping them under epics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from core.base.store.slow_parts import outside
from core.base.system.refusal import Clash, Refusal
from core.base.system.settings import Settings
from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.control.actions.authority import Boss, as_boss
from core.control.actions.issues import issue_edit, issue_notes, issue_progress
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.lifecycle import issue_closure, issue_trust
from core.team.messages import mail
from core.team.messages.mail import Mail
from core.team.permissions.rights import Actor
from core.team.turns.leases import Lease
from core.team.workspace import sources
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.threads import Thread
from core.work.issues import duplicates, epics, issues, links, record
from core.work.issues.fields import LONGEST_TEXT, PRIORITIES, valid_choice, valid_title
from core.work.issues.issues import IS_OPEN, Issue

LONGEST_REQUEST_AS_TITLE = 80
NO_MORE = Edit()

OnClash = Literal["add", "ask", "file"]
"""What to do if an open issue says the same: add to that one, refuse with the choice, or file this one too."""


@dataclass(frozen=True)
class Filed:
    issue: Issue
    is_new: bool
    near: Sequence[Issue] = ()
    """Other open issues that resemble it, if those were looked for."""


async def file(
    actor: Actor,
    thread: Thread,
    title: str,
    description: str,
    more: Edit = NO_MORE,
    *,
    epic: bool = False,
    settings: Settings | None = None,
    on_clash: OnClash = "add",
) -> ActResult[Filed]:
    """One that repeats an open issue gives that issue. An epic wants a plan unless `more` says not."""
    async with as_boss(actor, thread.workspace, "member", settings) as boss:
        source = await _source_for(boss, more.source)
        if more.parent is None and not epic:
            more = replace(more, parent=await _epic_for(boss, title, description))
        twin = None if on_clash == "file" else await _twin(boss, source, title, description, more.parent)
        if twin:
            return await _meet(boss, twin, description, more, on_clash)
        turn = actor.turn.id if isinstance(actor, Lease) else None
        begun_by = await issue_trust.behind(actor, thread.workspace)
        issue = await issues.add(
            boss.top, thread.id, title, description, source, epic=epic, turn=turn, begun_by=begun_by
        )
        await issue_edit.apply(boss, issue, replace(more, source=None, plan=epic if more.plan is None else more.plan))
        if boss.is_person and not more.assignee:
            news = f"{boss.name} filed {issue.label}. Start it when you are asked to."
            await mail.send(boss.top, "note", news, thread=thread.id, wakes=False)
        return await result_of(Filed(await Issue.get(issue.id), is_new=True))


async def file_and_compare(
    person: Person,
    thread: Thread,
    title: str,
    description: str,
    more: Edit = NO_MORE,
    *,
    epic: bool = False,
    settings: Settings,
    on_clash: OnClash = "add",
) -> ActResult[Filed]:
    """`file`, which also names the open issues that are near to a new one."""
    # The search comes first, since it runs outside any transaction and would not see the issue.
    draft = Issue(
        id=0, workspace=thread.workspace, title=valid_title(title), description=description, _ignore_missing=True
    )
    neighbours = await outside(duplicates.neighbours, settings, draft)
    filed = await file(person, thread, title, description, more, epic=epic, settings=settings, on_clash=on_clash)
    near = [each for each in neighbours if each.id != filed.facts.issue.parent]
    if not (filed.facts.is_new and near):
        return filed
    return ActResult(replace(filed.facts, near=near), f"{filed.sentence}\n{near_in_words(near)}")


async def result_of(filed: Filed) -> ActResult[Filed]:
    issue = filed.issue
    standing = await issue_progress.standing(issue)
    if not filed.is_new:
        return ActResult(filed, f"That is {issue.label}, which is already open: {standing}.")
    under = f", as part of {(await Issue.get(issue.parent)).label}" if issue.parent else ""
    return ActResult(filed, f"Filed {issue.label}{under}: {standing}.")


def near_in_words(near: Sequence[Issue]) -> str:
    return f"It is near to {'; '.join(each.label for each in near)}."


async def group_request(lease: Lease, read: list[Mail]) -> None:
    """At the end of a manager's turn: several issues filed for one message become an epic, named after it."""
    requests = [each for each in read if each.kind == "message" and each.person]
    if len(requests) != 1:
        return
    loose = await issues.where(
        lease.agent.workspace, f"turn = $3 AND parent IS NULL AND NOT epic AND {IS_OPEN}", lease.turn.id
    )
    if len(loose) < 2:
        return
    lines = requests[0].body[:LONGEST_TEXT].splitlines()
    text = "\n".join(line for line in lines if not (line.startswith("(") and line.endswith(")")))  # chat's own remarks
    title = one_line(text, LONGEST_REQUEST_AS_TITLE) or loose[0].title
    epic = await issues.add(lease.agent, loose[0].thread, title, text, None, epic=True, begun_by=loose[0].begun_by)
    for issue in loose:
        await issue.change(parent=epic.id)
    await issue_closure.roll_up(epic.id)


async def _source_for(boss: Boss, name: str | None) -> Source | None:
    """With several, a manager has to say which, and a person's issue is about the first."""
    present = await sources.of(boss.workspace.id)
    choices = present if name else [source for source in present if source.branch] or present
    if boss.is_person and not name:
        return next(iter(choices), None)
    return sources.choose(choices, name) if choices or name else None


async def _twin(boss: Boss, source: Source | None, title: str, description: str, parent: int | None) -> Issue | None:
    twin = await duplicates.repeated(boss.workspace.id, source.id if source else None, valid_title(title), description)
    if twin and twin.parent and parent and (await Issue.get(twin.parent)).number != parent:
        return None  # two epics may each need their own "Update the docs"
    return twin


async def _meet(boss: Boss, twin: Issue, description: str, more: Edit, on_clash: OnClash) -> ActResult[Filed]:
    """What a person gave is not lost because the issue was there already."""
    found = await result_of(Filed(twin, is_new=False))
    if on_clash == "ask":
        raise Clash(found.sentence, {"add": f"Add to #{twin.number}", "file": "File it anyway"})
    if not boss.is_person:
        return found
    known = [twin.description, twin.requirements, *(note.text for note in await record.notes_on(twin))]
    texts = [text.strip() for text in (description, more.requirements or "")]
    new = [text for text in texts if not any(text in each for each in known)]
    if new:
        await issue_notes.note(boss.actor, twin.workspace, twin.number, issue_notes.Entry("\n\n".join(new)))
    further = await _beyond(twin, more)
    if further.given:
        await issue_edit.edit(boss.actor, twin.workspace, twin.number, further, settings=boss.settings)
    added = ["text", *further.given] if new else further.given
    if not added:
        return found
    found = await result_of(Filed(await Issue.get(twin.id), is_new=False))
    return ActResult(found.facts, f"{found.sentence} It now has your {', '.join(added)} too.")


async def _beyond(twin: Issue, more: Edit) -> Edit:
    """The part of `more` that takes nothing from the twin."""
    priority = valid_choice(more.priority or twin.priority, PRIORITIES, "a priority")
    blockers = [each.number for each in await links.blockers_of(twin)]
    new_labels = [each for each in more.labels or () if each not in twin.labels]
    new_blockers = [each for each in more.blockers or () if each not in blockers]
    return Edit(
        priority=priority if PRIORITIES.index(priority) > PRIORITIES.index(twin.priority) else None,
        labels=[*twin.labels, *new_labels] if new_labels else None,
        blockers=[*blockers, *new_blockers] if new_blockers else None,
        assignee=None if twin.assignee or twin.step else more.assignee,
        reviewer=None if twin.reviewer or twin.step else more.reviewer,
    )


async def _epic_for(boss: Boss, title: str, description: str) -> int | None:
    """The number of the epic that the manager is working on, or else of one that the words clearly belong to."""
    in_hand = await _in_hand(boss, boss.actor) if isinstance(boss.actor, Lease) else []
    epic = in_hand[0] if len(in_hand) == 1 else await epics.clearly_of(boss.workspace.id, title, description)
    try:
        if epic:
            boss.require_say_over(epic)
    except Refusal:
        return None
    return epic.number if epic else None


async def _in_hand(boss: Boss, lease: Lease) -> list[Issue]:
    """The epic that it has just filed, or the issue that this turn's mail gave it to split or to plan."""
    if filed := await issues.where(boss.workspace.id, f"turn = $3 AND epic AND {IS_OPEN}", lease.turn.id, newest=1):
        return filed
    read = await mail.handled_in(lease.turn.id)
    is_asked_afresh = any(each.kind == "message" and each.person for each in read)
    about = [lease.agent.issue, *(each.issue for each in read if not is_asked_afresh)]
    found = await issues.where(boss.workspace.id, f"id = ANY($3) AND {IS_OPEN}", list(filter(None, about)))
    return [
        each for each in found if (each.assignee or each.manager) == boss.top.id and issue_edit.can_be_epic(boss, each)
    ]
