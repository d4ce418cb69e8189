"""A person takes an issue from its builder, and hands work in: that issue, or a branch of their own."""

from core.base.system.refusal import Refusal
from core.control.actions.authority import as_boss
from core.control.actions.lifecycle import dispatch, handover
from core.team.messages import asks, mail
from core.team.permissions.rights import as_person
from core.team.turns import leases
from core.team.workspace import events
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.threads import Thread
from core.work.delivery import base_waits, merges, takeovers
from core.work.delivery.takeovers import Handwork
from core.work.issues import issue_moves, issues, record
from core.work.issues.fields import valid_text
from core.work.issues.issues import LATEST, Issue

LONGEST_TITLE = 190
GOES_TO_CHECKS = "It is checked and reviewed, and then you get its card."


async def hold(person: Person, workspace_id: int, number: int) -> Issue:
    """Stop all that is moving the issue, and leave it with the person. Taking it again changes nothing."""
    async with as_person(person, workspace_id, "approver"):
        issue = await issues.numbered(workspace_id, number)
        if issue.step == "taken":
            return issue
        _require_takeable(issue)
        await merges.void(issue)
        news = f"{person.name} has taken #{number} over."
        await asks.withdraw(await asks.open_about(workspace_id, issue.id), news)
        if issue.broken_base:
            await base_waits.release(await Source.get(issue.source), [issue], news)
        for agent in await issues.staff_of(issue):
            if agent.permanent and agent.id != issue.manager:
                await handover.release(agent, issue, news)
            elif agent.id in (issue.builder, issue.reviewer):
                await leases.revoke(agent.id)
                await mail.hush_about(agent.id, issue.id)
        await Handwork.add(issue=issue.id, person=person.id, step=issue.step)
        await issue_moves.move(issue, "taken", taken_by=person.name)
        await record.add(issue, news)
        await events.emit(issue.thread, "progress", f"✋ {person.name} has taken over {issue.label}", issue=issue.id)
        await dispatch.dispatch(workspace_id)
    return issue


def _require_takeable(issue: Issue) -> None:
    if issue.is_closed:
        raise Refusal(f"#{issue.number} is {issue.status}, so there is nothing to take over.")
    if issue.epic or issue.step == "researching" or not issue.source:
        raise Refusal(f"#{issue.number} changes no code itself, so it has no branch to take over.")
    if issue.is_at("receiving") or (issue.is_at("preparing") and issue.onto not in ("", LATEST)):
        raise Refusal(f"The clone of #{issue.number} is being brought up to date: try again when `up` has done that.")


async def held(person: Person, workspace_id: int, number: int) -> tuple[Issue, Handwork]:
    async with as_person(person, workspace_id, "approver"):
        issue = await issues.numbered(workspace_id, number)
        if issue.step != "taken":
            raise Refusal(f"#{number} is not taken over ({issues.progress(issue)}). `adopt` hands in any branch.")
        return issue, await takeovers.latest(issue)


async def hand_back(person: Person, issue: Issue, base: str, head: str, summary: str, wish: str) -> Issue:
    async with as_person(person, issue.workspace, "approver"):
        issue, work = await held(person, issue.workspace, issue.number)
        await work.change(person=person.id, base=base, head=head, summary=summary, wish=valid_text(wish, "A task"))
        await record.add(issue, f"Handed back as {head[:10]}.", person.name)
        is_as_published = work.step == "published" and head == work.start and not wish
        await issue_moves.move(issue, "published" if is_as_published else "receiving", taken_by="", begun_by=None)
    return issue


async def file_branch(person: Person, thread: Thread, source: Source, title: str, branch: str, **work: str) -> Issue:
    async with as_boss(person, source.workspace, "approver") as boss:
        if twin := await takeovers.adopting(source.workspace, source.id, branch):
            raise Refusal(f"{branch} is with #{twin.number} already: `take` and `give` add to it, or cancel it first.")
        wish = valid_text(work["wish"], "A task")
        description = f"{person.name} began this on the branch {branch}.\n\n{wish or work['summary']}"
        issue = await issues.add(boss.top, thread.id, title, description, source)
        await Handwork.add(issue=issue.id, person=person.id, branch=branch, **work)
        await issue_moves.move(issue, "receiving")
    return issue
