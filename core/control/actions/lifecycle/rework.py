"""Sends a change back to its builder, from whichever step found fault with it."""

from core.control.actions.lifecycle import dispatch, stuck_issues
from core.team.agents import escalations
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.turns import leases
from core.team.workspace.people import Person
from core.work.delivery import pulls
from core.work.issues import issue_moves, record
from core.work.issues.issues import Issue

MOST_BOUNCES = 2
CLONE_IS_MOVING = "Your clone is being moved onto newer work. End your turn; you will get mail when it is ready."
OWES_AN_ANSWER = (
    "End with a line or two that tell them what became of each thing that they asked. If nothing should change, "
    "submit nothing and say why."
)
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


async def tell_builder(
    issue: Issue, text: str, *, sender: Person | None = None, wakes: bool = True, card: Ask | None = None
) -> None:
    """If its builder has gone since it submitted, whoever has the issue now starts from the record.

    With the `card` on which a person asked for this, they are owed an answer.
    """
    await record.add(issue, text, sender.name if sender else "pocketcrew")
    if not issue.has_builder:
        await dispatch.start_anew(issue)
        return
    body = f"{text}\n\nDeal with this, then call submit_work again."
    await mail.send(
        await Agent.get(issue.builder),
        "review_result",
        f"{body} {OWES_AN_ANSWER}" if card else body,
        sender=sender,
        wakes=wakes,
        thread=issue.thread,
        issue=issue.id,
        person=card.decided_by if card else None,
        ask=card.id if card else None,
    )


async def let_stand(issue: Issue) -> bool:
    """Its builder has answered a request for changes, and has handed in nothing new. False if there was no request.

    The checks and the review of its commit still hold. As after any follow-up, the card comes back only once the clone
    has been found unchanged.
    """
    card, pull = await asks.latest_about(issue.id, "merge"), await pulls.of(issue)
    is_requested = card and card.choice == "changes" and card.subject == issue.commit
    is_back_from_its_host = pull and (pull.resolves or pull.waiting_for == pulls.AN_ANSWER)
    if not (is_requested and issue.is_at("building") and issue.proof) or is_back_from_its_host:
        return False
    await issue_moves.move(
        issue, "published" if pull and pull.number and pull.allowed else "approval", follow_up="wish"
    )
    return True


async def end_builders_turn(issue: Issue) -> None:
    """Before its clone is moved. One that is at work on another issue is left alone."""
    if issue.builder and (await Agent.get(issue.builder)).issue == issue.id:
        await leases.revoke(issue.builder)
