"""A person's answer on a merge card, which ends the wait at the step "approval" or "published"."""

from core.base.system.refusal import Refusal
from core.base.system.text_lists import some_of
from core.control.actions.delivery import merge_all
from core.control.actions.lifecycle import rework
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.permissions.rights import as_person
from core.team.workspace import events
from core.team.workspace.people import Person, Rank
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace
from core.work.delivery import merges, pulls
from core.work.issues import issue_moves, record
from core.work.issues.issues import Issue

PUSH = "push"
LEAST: Rank = "approver"
MOST_NUMBERS = 5
"""A card has little room for its outcome, and each of the others shows its own."""


async def decided(ask: Ask, person: Person) -> None:
    issue = await Issue.get(ask.issue)
    if hindrance := _hindrance(ask, issue):
        raise Refusal(f"{hindrance}, so nothing was done.")
    if ask.is_yes:
        others = await _approve_those_named(ask, person) if ask.choice == merge_all.ALL.key else []
        await _approve(issue, ask, person)
        await _tell_of_a_pause(ask, [*others, issue])
        await _tell_of_a_reply(ask, issue)
    else:
        await rework.return_to_builder(issue, "person")
        await rework.tell_builder(issue, f"Changes requested:\n\n{ask.words}", sender=person, card=ask)


def _hindrance(ask: Ask, issue: Issue) -> str:
    if not (issue.is_at("approval") or issue.is_at("published")) or issue.commit != ask.subject:
        return f"#{issue.number} has changed since this card was made"
    if issue.follow_up not in ("", "reply"):  # after a reply the yes is taken, and held until the builder is through
        return f"The builder of #{issue.number} is working on a follow-up"
    return ""


async def _approve_those_named(ask: Ask, person: Person) -> list[Issue]:
    """Each as by a tap on its own card. One whose card no longer stands is left out, even if it has a new one."""
    approved, left_out = [], []
    for ask_id in ask.card.names:
        named = await Ask.get(ask_id)
        issue = await Issue.get(named.issue)
        if named.state == "open" and named.card.line and not _hindrance(named, issue):
            async with as_person(person, named.workspace, LEAST):
                await asks.decide(named, person, named.card.options[0], "")
                await _approve(issue, named, person)
            approved.append(issue)
        elif not named.is_yes:
            left_out.append(issue)
    outcome = f"{ask.outcome}, together with {_numbers(approved)}" if approved else ask.outcome
    if left_out:
        outcome += f". Left out, as changed since: {_numbers(left_out)}"
    await ask.change(outcome=outcome)
    return approved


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


async def _tell_of_a_pause(ask: Ask, approved: list[Issue]) -> None:
    workspace = await Workspace.get(ask.workspace)
    if workspace.paused:
        verb = "lands" if len(approved) == 1 else "land"
        news = f"{workspace.name} is paused. {_numbers(approved)} {verb} when you resume."
        await events.emit(ask.thread, "progress", news)


async def _tell_of_a_reply(ask: Ask, issue: Issue) -> None:
    if issue.follow_up and await mail.is_anything_left(issue.builder):
        await asks.add_outcome(ask, "It goes ahead once its builder has answered, if that changes nothing.")


def _numbers(issues: list[Issue]) -> str:
    return some_of([f"#{issue.number}" for issue in issues], MOST_NUMBERS)
