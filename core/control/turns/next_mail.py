"""Which mail an agent turns to. A manager answers one thread a turn, and anyone else works on one issue."""

from core.team.agents.agents import Agent, Role
from core.team.messages import mail
from core.team.messages.mail import Mail
from core.team.turns import conversations
from core.team.turns.leases import Lease
from core.work.issues.issues import Issue


async def first_mail(agent: Agent) -> Mail | None:
    """A person's, else one about the issue that it is on, else the oldest; never one whose clone is not its own now."""
    waking = [each for each in await mail.waiting(agent.id) if each.wakes]
    for each in sorted(waking, key=lambda each: (not each.person, bool(agent.issue) and each.issue != agent.issue)):
        issue = await Issue.get(issue_id) if (issue_id := each.issue or agent.issue) else None
        if not (issue and issue.builder == agent.id and issue.step in ("preparing", "taken", "receiving")):
            return each
    return None


async def issue_for(agent: Agent, role: Role, first: Mail) -> int | None:
    """The issue that it would be on while it reads that mail."""
    is_elsewhere = conversations.are_per_issue(agent, role) and first.issue not in (None, agent.issue)
    moves = is_elsewhere and (await Issue.get(first.issue)).is_worked_on_by(agent.id)
    issue_id: int | None = first.issue if moves else agent.issue
    return issue_id


async def turn_to(agent: Agent, role: Role, first: Mail) -> None:
    """A hired agent turns to the issue that its mail is about."""
    if not conversations.are_per_issue(agent, role) or first.issue in (None, agent.issue):
        return
    if await issue_for(agent, role, first) == first.issue:
        await agent.change(issue=first.issue)
    else:
        await first.change(issue=None)


def belongs_in(lease: Lease, each: Mail) -> bool:
    if lease.role.kind == "manager":
        is_news = each.kind in ("done", "cancel") and not (each.wakes or each.sender)
        return bool(each.thread == lease.turn.thread or is_news)
    return not lease.agent.permanent or each.issue in (None, lease.agent.issue)
