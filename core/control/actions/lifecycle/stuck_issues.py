"""An issue that cannot go on stays at its step, behind a card, until a person has it tried again or drops it."""

from core.base.store.rows import now
from core.base.system.text_length import clip
from core.control.actions.lifecycle import dispatch
from core.team.agents.agents import Agent, Role
from core.team.messages import asks, mail
from core.team.messages.cards import Card, Option
from core.team.turns import leases
from core.team.workspace.people import Person
from core.work.issues import issue_moves, issues, record
from core.work.issues.issue_steps import ASSIGNEES_STEPS
from core.work.issues.issues import Issue

LONGEST_DETAIL_ON_CARD = 1200
TRY_AGAIN = Option("retry", "Try again", "Sent back to work")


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


async def block(issue: Issue, reason: str) -> None:
    """Somebody else halts it, so its turn ends."""
    for agent in await at_work_on(issue):
        if agent.issue == issue.id:
            await leases.revoke(agent.id)
        await mail.hush_about(agent.id, issue.id)
        await mail.send(agent, "note", f"#{issue.number} was blocked. {reason}", wakes=False, issue=issue.id)
    await get_stuck(issue, reason, tell_manager=False)


async def try_again(issue: Issue, why: str, *, has_new_assignee: bool = False) -> None:
    await asks.withdraw(await asks.open_about(issue.workspace, issue.id, "stuck"), f"{why}.")
    await record.add(issue, f"Going on: {why}.")
    is_orphan = issue.step in ASSIGNEES_STEPS and (has_new_assignee or not await at_work_on(issue, preparing_too=True))
    if is_orphan or not issue.step:
        await dispatch.start_anew(issue)
    else:
        await issue_moves.resume(issue, bounces=0)


async def go_on(stuck: Issue, sender: Person | Agent, advice: str) -> None:
    """Try again, and tell whoever works on it."""
    advice = f": {advice}" if advice else ""
    await try_again(stuck, f"{sender.name} said to try again{advice}")
    if not stuck.step:
        return
    is_its_move = stuck.step in ("building", "reviewing", "researching")
    for agent in await at_work_on(stuck) or await issues.staff_of(stuck):
        body = f"Go on with {stuck.label}{advice}"
        await mail.send(agent, "decision", body, sender=sender, wakes=is_its_move, issue=stuck.id)


async def at_work_on(issue: Issue, *, preparing_too: bool = False) -> list[Agent]:
    """Whose move it is."""
    if issue.step == "researching":
        staff = await issues.staff_of(issue)
        return [agent for agent in staff if not agent.pending and (await Role.get(agent.role)).kind == "scout"]
    builder = issue.builder if issue.has_builder else None
    movers = {"preparing": builder if preparing_too else None, "building": builder, "reviewing": issue.reviewer}
    agent_id = movers.get(issue.step)
    return [await Agent.get(agent_id)] if agent_id else []
