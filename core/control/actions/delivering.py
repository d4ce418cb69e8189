"""The way of a change: each move from one step to another, with the mail and asks that go with it."""

from core.base.jobs.queue import enqueue
from core.base.system.clipping import clip
from core.base.system.refusal import Refusal
from core.control.actions import staffing
from core.team import asks, events, mail, org, people
from core.team.cards import Card, Option
from core.team.leases import Lease
from core.team.org import Agent
from core.team.people import Person
from core.team.permissions import as_agent, as_person
from core.team.sources import Source
from core.work.delivery import merges
from core.work.issues import docket, record
from core.work.issues.docket import STATUS_AT, Issue

MOST_BOUNCES = 2
LONGEST_DETAIL_ON_CARD = 1200

CLONE_IS_MOVING = "Your clone is being moved onto newer work. End your turn; you will get mail when it is ready."
TRY_AGAIN = Option("retry", "Try again", "Sent back to work")


async def submit_work(lease: Lease, commit: str, summary: str, *, base: str) -> None:
    """New work voids whatever was said of the old: its checks, its review and its approval."""
    async with as_agent(lease, "builder"):
        issue = await Issue.get(lease.agent.issue)
        if issue.step == "preparing" or issue.base != base:
            raise Refusal(CLONE_IS_MOVING)
        await merges.void(issue)
        await asks.withdraw(await asks.open_about(issue.workspace, issue.id, "merge", "stuck"), "there is new work.")
        await record.add(issue, f"Submitted {commit[:10]}: {summary}", lease.agent.name)
        await docket.move(issue, "checking", commit=commit, summary=summary, checked_with="", review="")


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
            await docket.move(issue, "approval", review=comment, bounces=0)
        else:
            await bounce(issue, f"{lease.agent.name} asks for changes", comment)


async def bounce(issue: Issue, what: str, detail: str) -> None:
    """Failed checks and review comments go back to the builder twice, and then to a person."""
    has_tries_left = issue.bounces < MOST_BOUNCES
    await docket.move(issue, "building", bounces=issue.bounces + 1)
    await tell_builder(issue, f"The change has come back: {what}.\n\n{detail}", wakes=has_tries_left)
    if not has_tries_left:
        await get_stuck(issue, f"The change has come back {issue.bounces} times. This time {what}.", detail)


async def tell_builder(issue: Issue, text: str, *, sender: Person | None = None, wakes: bool = True) -> None:
    await record.add(issue, text, sender.name if sender else "pocketcrew")
    body = f"{text}\n\nDeal with this, then call submit_work again."
    await mail.send(await Agent.get(issue.builder), "review", body, sender=sender, wakes=wakes)


async def get_stuck(issue: Issue, reason: str, detail: str = "", *, tell_manager: bool = True) -> None:
    await issue.change(status="blocked", reason=reason)
    await docket.announce(issue)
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
    await docket.move(issue, next(step for step in STATUS_AT if step == issue.step), bounces=0)


async def at_work_on(issue: Issue) -> list[Agent]:
    """Whose move it is."""
    if issue.step == "researching":
        return await org.on_issue(issue.id)
    agent_id = {"building": issue.builder, "reviewing": issue.reviewer}.get(issue.step)
    return [await Agent.get(agent_id)] if agent_id else []


async def finish(issue: Issue, source: Source, landed: str) -> None:
    amendments = await _amendments_in_hand(issue)
    await docket.close(issue, "done", landed=landed)
    await _disband(issue, f"#{issue.number} is merged.")
    await record.add(issue, f"Merged into {source.branch} as {landed}.")
    await events.emit(
        issue.thread, "progress", f"✅ Merged into {source.branch} as {landed[:7]}: {issue.label}", issue=issue.id
    )
    news = f"{issue.label} is done, and merged into {source.branch}. The builder's summary:\n\n{issue.summary}"
    if amendments:
        news += f"\n\nIts builder had not finished with this, so the merge may lack it:\n\n{amendments}"
    await mail.send(await Agent.get(issue.manager), "report", news, thread=issue.thread)


async def _amendments_in_hand(issue: Issue) -> str:
    return "\n\n".join(each.body for each in await mail.in_hand(issue.builder) if each.kind == "message")


async def cancel(issue: Issue, reason: str) -> None:
    if issue.is_closed:
        raise Refusal(f"#{issue.number} is already {issue.status}.")
    if issue.builder:
        await merges.void(issue)
    await docket.close(issue, "cancelled", reason=reason)
    await _disband(issue, f"#{issue.number} was cancelled.")
    await record.add(issue, f"Cancelled: {reason}")


async def cancel_as_manager(lease: Lease, number: int, reason: str) -> None:
    async with as_agent(lease, "manager") as workspace:
        issue = await docket.numbered(workspace.id, number)
        if issue.status == "blocked":
            await require_a_person(lease, issue)
        await cancel(issue, reason)


async def require_a_person(lease: Lease, stuck: Issue) -> None:
    """Only an approver's word moves a stuck issue: a manager and a failing builder could wake each other all night."""
    for person_id in filter(None, {lease.turn.person, *(each.person for each in await mail.handled_in(lease.turn.id))}):
        if people.reaches(await people.role_of(await Person.get(person_id), stuck.workspace), "approver"):
            return
    raise Refusal(f"#{stuck.number} is stuck, and waits for a person who may approve. Say what you advise.")


async def cancel_as_person(person: Person, workspace_id: int, number: int) -> None:
    async with as_person(person, workspace_id, "approver"):
        await drop(await docket.numbered(workspace_id, number), person)


async def drop(issue: Issue, person: Person) -> None:
    await cancel(issue, f"{person.name} dropped it.")
    news = f"{person.name} dropped {issue.label}."
    await mail.send(await Agent.get(issue.manager), "note", news, thread=issue.thread, wakes=False)


async def nudge_source(source: Source) -> None:
    """Have every step that may be waiting on this source look again."""
    for issue in await docket.open_in(source.workspace):
        if issue.source == source.id:
            await enqueue(docket.STEP_JOB, issue.id)
    await enqueue(merges.MERGE_JOB, source.id)


async def _disband(issue: Issue, why: str) -> None:
    await asks.withdraw(await asks.open_about(issue.workspace, issue.id), why)
    for agent in await org.on_issue(issue.id):
        await staffing.retire(agent, why)
