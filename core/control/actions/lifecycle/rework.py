"""Sends a change back to its builder, from whichever step found fault with it."""

from core.control.actions.lifecycle import dispatch, stuck_issues
from core.team.agents import escalations
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.team.turns import leases
from core.team.workspace.people import Person
from core.work.issues import issue_moves, record
from core.work.issues.issues import Issue

MOST_BOUNCES = 2
CLONE_IS_MOVING = "Your clone is being moved onto newer work. End your turn; you will get mail when it is ready."
CONFLICT_ADVICE = (
    "Where both sides changed the same lines, text files now hold conflict markers: keep what both sides meant. A "
    "file that is binary, or that one side deleted, has none and holds one side's version, so look at it too. "
    "Your own versions are in commit {commit}."
)


async def bounce(issue: Issue, what: str, detail: str, *, by: str = "checks") -> None:
    """Failed checks and review comments go back to the builder twice, and then to a person."""
    has_tries_left = issue.bounces < MOST_BOUNCES
    await return_to_builder(issue, by, bounces=issue.bounces + 1)
    await tell_builder(issue, f"The change has come back: {what}.\n\n{detail}", wakes=has_tries_left)
    if not has_tries_left and issue.step:
        await stuck_issues.get_stuck(
            issue, f"The change has come back {issue.bounces} times. This time {what}.", detail
        )


async def object_to(issue: Issue, detail: str) -> None:
    """For what its tests do not prove. That is not one of its two returns."""
    await return_to_builder(issue, "checks")
    await tell_builder(issue, f"The change has come back: its tests do not prove it.\n\n{detail}")


async def return_to_builder(issue: Issue, by: str, **values: object) -> None:
    """From the second time on, its builder has the stronger model, if its role names one."""
    if issue.returned_by and issue.has_builder:
        await escalations.begin(await Agent.get(issue.builder), issue.id, "the change came back twice")
    await issue_moves.move(issue, "building", returned_by=sorted({*issue.returned_by, by}), **values)


async def send_back(issue: Issue, onto: str, text: str) -> None:
    """To its builder, whose clone is first moved onto that commit."""
    await end_builders_turn(issue)
    await issue_moves.move(issue, "preparing", onto=onto)
    await tell_builder(issue, text)


async def tell_builder(issue: Issue, text: str, *, sender: Person | None = None, wakes: bool = True) -> None:
    """If its builder has gone since it submitted, whoever has the issue now starts from the record."""
    await record.add(issue, text, sender.name if sender else "pocketcrew")
    if not issue.has_builder:
        await dispatch.start_anew(issue)
        return
    body = f"{text}\n\nDeal with this, then call submit_work again."
    builder = await Agent.get(issue.builder)
    await mail.send(builder, "review_result", body, sender=sender, wakes=wakes, thread=issue.thread, issue=issue.id)


async def end_builders_turn(issue: Issue) -> None:
    """Before its clone is moved. One that is at work on another issue is left alone."""
    if issue.builder and (await Agent.get(issue.builder)).issue == issue.id:
        await leases.revoke(issue.builder)
