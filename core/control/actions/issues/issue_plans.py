"""Plans. While one is wanted, nothing in the issue or under it is built."""

import re

from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.control.actions.authority import Boss, as_boss
from core.control.actions.issues import issue_create, issue_edit
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.lifecycle import dispatch, issue_cancel
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.turns.leases import Lease
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.work.issues import issues, links, record
from core.work.issues.fields import LONGEST_TITLE
from core.work.issues.issues import Issue

LONGEST_PLAN = 3000
MOST_PARTS = 40
CHANGE = Option("change", "Change", "Changes asked", needs_words="What should change in the plan?")
OPTIONS = (Option("build", "Build", "Approved"), CHANGE, Option("drop", "Drop", "Dropped"))


async def request(person: Person, thread: Thread, wish: str) -> ActResult[Issue]:
    """For something new, or for the issue of that number. Its manager plans it, unless another manager has it."""
    async with as_boss(person, thread.workspace, "member") as boss:
        if number := re.fullmatch(r"#?([0-9]{1,9})", wish.strip()):
            issue = await issues.numbered(thread.workspace, int(number[1]))
        else:
            title = one_line(wish.strip().partition("\n")[0], LONGEST_TITLE)
            description = "" if title == wish.strip() else wish
            filed = await issue_create.file(person, thread, title, description, Edit(plan=True, assignee=boss.top.name))
            issue = filed.facts.issue
            if issue.plan == "wanted" and issue.assignee:
                return _requested(issue)
        if any(part.step and part.builder for part in await links.all_beneath(issue)):
            raise Refusal(f"It is too late for a plan: #{issue.number} is being built.")
        owner = None if issue.assignee else boss.chart.agents[issue.manager].name
        await issue_edit.apply(boss, issue, Edit(plan=True, assignee=owner))
        await issues.announce(issue)
        return _requested(issue)


async def propose(lease: Lease, number: int, plan: str) -> None:
    if not 0 < len(plan.strip()) <= LONGEST_PLAN:
        raise Refusal(f"A plan takes 1 to {LONGEST_PLAN:,} characters: it is read on a phone.")
    async with as_boss(lease, lease.agent.workspace, "member") as boss:
        issue = await issues.numbered(boss.workspace.id, number)
        boss.require_say_over(issue)
        await issue_edit.apply(boss, issue, Edit(plan=True))
        parts = [part for part in await links.all_beneath(issue) if not part.is_closed]
        if len(parts) > MOST_PARTS:
            raise Refusal(f"A plan takes at most {MOST_PARTS} open issues: split the epic.")
        text = "\n\n".join(filter(None, [plan.strip(), "\n".join([await _line(boss, part) for part in parts])]))
        older = [ask for ask in await asks.open_about(issue.workspace, issue.id, "plan") if ask.subject != text]
        await asks.withdraw(older, "there is a newer plan.")
        card = Card(f"Plan for {issue.label}", OPTIONS, text, on_reply=CHANGE)
        await asks.raise_ask(issue.workspace, issue.thread, "plan", card, subject=text, issue=issue.id)
        await issues.announce(issue)


async def decided(ask: Ask, person: Person) -> None:
    issue = await Issue.get(ask.issue)
    if ask.choice == "drop":
        await issue_cancel.drop(issue, person)
        return
    parts = [part for part in await links.all_beneath(issue) if not part.is_closed]
    planner = await planner_of(issue)
    if ask.is_yes:
        for each in [issue, *(part for part in parts if part.plan == "wanted" and part.parts)]:
            await each.change(plan="approved", reminded=False)
        await record.add(issue, f"The plan, as approved:\n{ask.subject}", person.name, "decision")
        await issues.announce(issue)
        unstaffed = [part for part in parts if part.assignee in (None, planner.id) and not part.parts]
        if not parts and issue.assignee in (None, planner.id):
            unstaffed = [issue]
        numbers = ", ".join(f"#{part.number}" for part in unstaffed)
        then = f"Now staff {numbers}, filing parts if it is an epic." if unstaffed else "The work starts by itself."
        news, wakes = f"The plan for {issue.label} is approved. {then}", bool(unstaffed)
    else:
        await issue.change(reminded=False)
        await record.add(issue, f"Change the plan: {ask.words}", person.name, "comment")
        news = f"Change the plan for {issue.label}: {ask.words}\n\nMend its issues, then call propose_plan again."
        wakes = True
    await mail.send(planner, "decision", news, sender=person, thread=issue.thread, issue=issue.id, wakes=wakes)
    await dispatch.dispatch(issue.workspace)


async def planner_of(issue: Issue) -> Agent:
    """Its assignee, if that is a manager who has started on it."""
    return await Agent.get(issue.assignee if issue.is_started and not issue.step else issue.manager)


def _requested(issue: Issue) -> ActResult[Issue]:
    return ActResult(
        issue, f"You will get a plan for #{issue.number}, as a card. Nothing is built until you approve it."
    )


async def _line(boss: Boss, part: Issue) -> str:
    owner = boss.chart.agents.get(part.assignee)
    after = ", ".join(f"#{each.number}" for each in await links.blockers_of(part) if not each.is_closed)
    notes = "; ".join(filter(None, [owner.name if owner else "", f"after {after}" if after else ""]))
    return f"• {part.label}" + (f" ({notes})" if notes else "")
