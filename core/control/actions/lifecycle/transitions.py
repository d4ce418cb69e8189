"""The way of a change: each move from one step to another, with the mail and asks that go with it."""

from collections import Counter

from core.base.jobs.queue import enqueue
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.actions.authority import Boss, as_boss
from core.control.actions.lifecycle import dispatch, issue_closure
from core.team.agents import agents, chart
from core.team.agents.agents import Agent, Role
from core.team.messages import asks, mail
from core.team.messages.cards import Card, Option
from core.team.permissions.rights import as_agent, as_person
from core.team.turns import leases
from core.team.turns.leases import Lease
from core.team.workspace import events
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.work.delivery import checks, merges
from core.work.issues import issue_moves, issues, links, plans, record
from core.work.issues.issue_steps import ASSIGNEES_STEPS
from core.work.issues.issues import Issue

MOST_BOUNCES = 2
LONGEST_DETAIL_ON_CARD = 1200

CLONE_IS_MOVING = "Your clone is being moved onto newer work. End your turn; you will get mail when it is ready."
CONFLICT_ADVICE = (
    "Where both sides changed the same lines, text files now hold conflict markers: keep what both sides meant. A "
    "file that is binary, or that one side deleted, has none and holds one side's version, so look at it too. "
    "Your own versions are in commit {commit}."
)
TRY_AGAIN = Option("retry", "Try again", "Sent back to work")


async def submit_work(lease: Lease, commit: str, summary: str, *, base: str) -> None:
    """New work voids whatever was said of the old: its checks, its review and its approval."""
    async with as_agent(lease, "builder"):
        issue = await Issue.get(lease.agent.issue)
        if not issue.has_desk_for(lease.agent.id):
            raise Refusal(f"#{issue.number} is not yours to build now. End your turn.")
        if issue.step == "preparing" or issue.base != base:
            raise Refusal(CLONE_IS_MOVING)
        await merges.void(issue)
        await asks.withdraw(
            await asks.open_about(issue.workspace, issue.id, "merge", "stuck", "host"), "there is new work."
        )
        await record.add(issue, f"Submitted {commit[:10]}: {summary}", lease.agent.name)
        await issue.change(checked_with="", review="", card_lines=[], broken_base="", follow_up="")
        await issue_moves.move(issue, "checking", commit=commit, summary=summary)


async def request_review(issue: Issue, check: str, patch: str) -> None:
    """`check` is the command that has passed, if there is one."""
    reviewer = await _reviewer_of(issue)
    await issue_moves.move(issue, "reviewing", reviewer=reviewer.id, checked_with=check)
    await record.add(issue, checks.checks_line(issue))
    story = await record.as_text(issue, with_output=False)
    body = f"Review commit {issue.commit[:10]}, for issue {story}\n\nThe diff:\n\n{patch}"
    await mail.send(reviewer, "review_request", body, thread=issue.thread, issue=issue.id)


async def _reviewer_of(issue: Issue) -> Agent:
    """The one that is named, else the hired one with the least to do, else one spawned, which takes no credits."""
    if issue.reviewer:
        return await Agent.get(issue.reviewer)
    team = await chart.load(issue.workspace)
    hired = [a for a in team.agents.values() if a.permanent and not a.paused_by and team.role(a).kind == "reviewer"]
    if hired:
        load = Counter(each.reviewer for each in await issues.where(issue.workspace, "step = 'reviewing'"))
        return min(hired, key=lambda agent: load[agent.id])
    role = next(role for role in team.roles.values() if role.kind == "reviewer")
    return await agents.add_agent(
        role, team.agents[issue.manager], label=issue.number, issue=issue.id, thread=issue.thread
    )


async def submit_review(lease: Lease, *, approve: bool, comment: str) -> None:
    async with as_agent(lease, "reviewer"):
        issue = await Issue.get(lease.agent.issue)
        if issue.step != "reviewing":
            raise Refusal("No change is waiting for your verdict. End your turn; you get mail when there is one.")
        if not approve and not comment.strip():
            raise Refusal("Say in `comment` what must change: it is all that the builder gets.")
        await asks.withdraw(await asks.open_about(issue.workspace, issue.id, "stuck"), "the reviewer gave a verdict.")
        if approve:
            await record.add(issue, f"Approved {issue.commit[:10]}. {comment}", lease.agent.name)
            await issue_moves.move(issue, "approval", review=comment, bounces=0)
        else:
            await bounce(issue, f"{lease.agent.name} asks for changes", comment, by="reviewer")


async def bounce(issue: Issue, what: str, detail: str, *, by: str = "checks") -> None:
    """Failed checks and review comments go back to the builder twice, and then to a person."""
    has_tries_left = issue.bounces < MOST_BOUNCES
    await issue_moves.move(issue, "building", bounces=issue.bounces + 1, returned_by=sorted({*issue.returned_by, by}))
    await tell_builder(issue, f"The change has come back: {what}.\n\n{detail}", wakes=has_tries_left)
    if not has_tries_left and issue.step:
        await get_stuck(issue, f"The change has come back {issue.bounces} times. This time {what}.", detail)


async def tell_builder(issue: Issue, text: str, *, sender: Person | None = None, wakes: bool = True) -> None:
    """If its builder has gone since it submitted, whoever has the issue now starts from the record."""
    await record.add(issue, text, sender.name if sender else "pocketcrew")
    if not issue.has_builder:
        await _start_anew(issue)
        return
    body = f"{text}\n\nDeal with this, then call submit_work again."
    builder = await Agent.get(issue.builder)
    await mail.send(builder, "review_result", body, sender=sender, wakes=wakes, thread=issue.thread, issue=issue.id)


async def send_back(issue: Issue, onto: str, text: str) -> None:
    """To its builder, whose clone is first moved onto that commit."""
    await end_builders_turn(issue)
    await issue_moves.move(issue, "preparing", onto=onto)
    await tell_builder(issue, text)


async def end_builders_turn(issue: Issue) -> None:
    """Before its clone is moved. One that is at work on another issue is left alone."""
    if issue.builder and (await Agent.get(issue.builder)).issue == issue.id:
        await leases.revoke(issue.builder)


async def withdraw_merge_card(issue: Issue, why: str) -> None:
    await asks.withdraw(await asks.open_about(issue.workspace, issue.id, "merge"), why)


async def _start_anew(issue: Issue) -> None:
    await issue_moves.shelve(issue, bounces=0, assignee=issue.assignee or issue.manager)
    await dispatch.dispatch(issue.workspace, just_assigned=issue.id)


async def get_stuck(issue: Issue, reason: str, detail: str = "", *, tell_manager: bool = True) -> None:
    await issue.change(status="blocked", reason=reason, troubled=now())
    await issues.announce(issue)
    await record.add(issue, f"Stuck. {reason}")
    card = Card(
        f"Stuck: {issue.label}",
        (TRY_AGAIN, Option("drop", "Drop it", "Dropped")),
        f"{reason}\nReply to this card to try again with your advice.",
        code=clip(detail, LONGEST_DETAIL_ON_CARD),
        on_reply=TRY_AGAIN,
    )
    await asks.raise_ask(issue.workspace, issue.thread, "stuck", card, issue=issue.id)
    if tell_manager:
        news = (
            f"{issue.label} is stuck. {reason}\n\n{detail}\n\nThe person has a card on which to try again or drop it."
        )
        await mail.send(await Agent.get(issue.manager), "report", news, thread=issue.thread)


async def try_again(issue: Issue, why: str) -> None:
    await asks.withdraw(await asks.open_about(issue.workspace, issue.id, "stuck"), f"{why}.")
    await record.add(issue, f"Going on: {why}.")
    is_orphan = issue.step in ASSIGNEES_STEPS and not await at_work_on(issue, preparing_too=True)
    if is_orphan or not issue.step:
        await _start_anew(issue)
    else:
        await issue_moves.resume(issue, bounces=0)


async def go_on(stuck: Issue, sender: Person | Agent, advice: str) -> None:
    advice = f": {advice}" if advice else ""
    await try_again(stuck, f"{sender.name} said to try again{advice}")
    for agent in await at_work_on(stuck) or await issues.staff_of(stuck) if stuck.step else []:
        is_its_move = stuck.step in ("building", "reviewing", "researching")
        body = f"Go on with {stuck.label}{advice}"
        await mail.send(agent, "decision", body, sender=sender, wakes=is_its_move, issue=stuck.id)


async def block(issue: Issue, reason: str) -> None:
    """Somebody else halts it, so its turn ends."""
    for agent in await at_work_on(issue):
        if agent.issue == issue.id:
            await leases.revoke(agent.id)
        await mail.hush_about(agent.id, issue.id)
        await mail.send(agent, "note", f"#{issue.number} was blocked. {reason}", wakes=False, issue=issue.id)
    await get_stuck(issue, reason, tell_manager=False)


async def at_work_on(issue: Issue, *, preparing_too: bool = False) -> list[Agent]:
    """Whose move it is."""
    if issue.step == "researching":
        staff = await issues.staff_of(issue)
        return [agent for agent in staff if not agent.pending and (await Role.get(agent.role)).kind == "scout"]
    builder = issue.builder if issue.has_builder else None
    movers = {"preparing": builder if preparing_too else None, "building": builder, "reviewing": issue.reviewer}
    return [await Agent.get(agent_id)] if (agent_id := movers.get(issue.step)) else []


async def finish(issue: Issue, source: Source, landed: str, *, pushed: bool = False) -> None:
    amendments = await _amendments_in_hand(issue)
    await issue_moves.close(issue, "done", landed=landed)
    await issue_closure.reward(issue)
    await issue_closure.disband(issue, f"#{issue.number} is merged.")
    merged = f"Merged into {source.destination}{' and pushed' if pushed else ''} as"
    await record.add(issue, f"{merged} {landed}.")
    await events.emit(issue.thread, "progress", f"✅ {merged} {landed[:7]}: {issue.label}", issue=issue.id)
    if issue.follow_up == "wish":
        too_late = (
            f"#{issue.number} was already being merged when its builder got a follow-up, so the merge lacks that."
        )
        await events.emit(issue.thread, "notice", too_late, issue=issue.id)
    news = f"{issue.label} is done, and merged into {source.destination}. The builder's summary:\n\n{issue.summary}"
    if amendments:
        news += f"\n\nIts builder had not finished with this, so the merge may lack it:\n\n{amendments}"
    await issue_closure.tell_manager(issue, news, must_read=bool(amendments))
    await issue_closure.follow(issue)


async def _amendments_in_hand(issue: Issue) -> str:
    in_hand = await mail.in_hand(issue.builder)
    return "\n\n".join(each.body for each in in_hand if each.kind == "message" and each.issue == issue.id)


async def cancel(issue: Issue, reason: str) -> None:
    """An epic's open issues go with it."""
    if issue.is_closed:
        raise Refusal(f"#{issue.number} is already {issue.status}.")
    if not reason.strip():
        raise Refusal(f"Say why #{issue.number} is cancelled.")
    ending = [each for each in [issue, *await links.all_beneath(issue)] if not each.is_closed]
    for each in ending:
        if each.is_built_on:
            await merges.void(each)
        await issue_moves.close(each, "cancelled", reason=reason)
        await record.add(each, f"Cancelled: {reason}")
    for each in ending:
        await issue_closure.disband(each, f"#{each.number} was cancelled.")
    await plans.withdraw_cards(issue)
    await issue_closure.follow(*ending)


async def cancel_as_manager(lease: Lease, number: int, reason: str) -> None:
    async with as_boss(lease, lease.agent.workspace, "approver") as boss:
        await cancel_as(boss, await issues.numbered(boss.workspace.id, number), reason)


async def cancel_as(boss: Boss, issue: Issue, reason: str) -> None:
    await boss.require("approver")
    for each in [issue, *await links.all_beneath(issue)]:
        if not each.is_closed:
            boss.require_say_over(each)
            await boss.require_leave_to_move(each)
    await cancel(issue, reason)


async def cancel_as_person(person: Person, workspace_id: int, number: int, reason: str = "") -> None:
    async with as_person(person, workspace_id, "approver"):
        await drop(await issues.numbered(workspace_id, number), person, reason)


async def drop(issue: Issue, person: Person, reason: str = "") -> None:
    await cancel(issue, reason.strip() or f"{person.name} dropped it.")
    news = f"{person.name} dropped {issue.label}. {reason}".strip()
    manager = await Agent.get((await Issue.get(issue.id)).manager)
    await mail.send(manager, "cancel", news, thread=issue.thread, wakes=False)


async def nudge_source(source: Source) -> None:
    """Have every step that may be waiting on this source look again."""
    for issue in await issues.where(source.workspace, "step <> '' AND source = $3", source.id):
        await enqueue(issue_moves.STEP_JOB, issue.id)
    await enqueue(merges.MERGE_JOB, source.id)
