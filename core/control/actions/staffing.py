"""Filing issues, and putting agents to work on them."""

from core.base.system.refusal import Refusal
from core.team import asks, leases, mail, org, sources
from core.team.leases import Lease
from core.team.org import Agent, Role
from core.team.people import Person
from core.team.permissions import as_agent, as_person
from core.team.sources import Source
from core.team.threads import Thread
from core.work.issues import docket, record
from core.work.issues.docket import Issue


async def create_issue(lease: Lease, title: str, description: str, source_name: str | None) -> Issue:
    async with as_agent(lease, "manager") as workspace:
        source = await _source_for(workspace.id, source_name)
        return await docket.file(lease.agent, lease.turn.thread, title, description, source)


async def note_issue(person: Person, thread: Thread, title: str, description: str) -> Issue:
    """A person files an issue for later. It wakes nobody, and with several sources it is about the first."""
    async with as_person(person, thread.workspace, "member") as workspace:
        ceo, first = await org.ceo(workspace.id), next((s for s in await sources.of(workspace.id) if s.branch), None)
        issue = await docket.file(ceo, thread.id, title, description, first)
        news = f"{person.name} filed {issue.label}. Start it when you are asked to."
        await mail.send(ceo, "note", news, thread=thread.id, wakes=False)
    return issue


async def _source_for(workspace_id: int, name: str | None) -> Source | None:
    present = await sources.of(workspace_id)
    choices = present if name else [source for source in present if source.branch] or present
    return sources.choose(choices, name) if choices or name else None


async def next_label(role: Role) -> int:
    return int(await Agent.count().where(Agent.role == role.id)) + 1


async def spawn(lease: Lease, role_name: str, task: str, issue_number: int | None) -> Agent:
    async with as_agent(lease, "manager") as workspace:
        role = _spawnable(await org.roster(workspace.id), role_name)
        issue = None if issue_number is None else await docket.numbered(workspace.id, issue_number)
        if role.kind == "builder":
            await _require_buildable(issue)
        elif issue and issue.is_closed:
            raise Refusal(f"#{issue.number} is {issue.status}: leave out `issue`, or file a new one.")
        agent = await org.add_agent(
            role,
            lease.agent,
            label=issue.number if issue else await next_label(role),
            issue=issue.id if issue else None,
            thread=issue.thread if issue else lease.turn.thread,
        )
        if issue:
            await _assign(issue, agent, role)
            task = f"Issue {await record.as_text(issue)}\n\nYour task: {task}"
            await record.add(issue, f"{agent.name} started.")
        await mail.send(agent, "task", task, sender=lease.agent)
    return agent


async def retire(agent: Agent, why: str, *, in_own_turn: bool = False) -> None:
    await agent.change(retired=True)
    await asks.withdraw(await asks.open_for(agent), why)
    await mail.hush(agent.id)
    if not in_own_turn:
        await leases.revoke(agent.id)


async def report(lease: Lease, text: str) -> None:
    """A scout's last word. It goes to its superior, and ends an issue that was only research."""
    scout = lease.agent
    issue = await Issue.get(scout.issue) if scout.issue else None
    heading = f"Report on {issue.label}" if issue else "Report"
    body = f"{heading}:\n\n{text[: mail.LONGEST_BODY // 2]}" if text else "I ended without finding anything to report."
    await mail.send(await Agent.get(scout.superior), "report", body, sender=scout, thread=scout.thread)
    if issue and text:
        await record.add(issue, text, scout.name)
    if await mail.will_wake(scout.id):
        return
    await retire(scout, f"{scout.name} has finished.", in_own_turn=True)
    if issue and issue.is_at("researching") and not await org.on_issue(issue.id):
        await (docket.close(issue, "done") if text else issue.change(status="todo", step=""))


def _spawnable(roster: list[Role], name: str) -> Role:
    spawnable = [role for role in roster if role.kind in ("builder", "scout")]
    for role in spawnable:
        if role.name.casefold() == name.strip().casefold():
            return role
    names = " or ".join(role.name for role in spawnable)
    raise Refusal(f"You can spawn a {names}. A reviewer is started for you, once a builder's checks have passed.")


async def _require_buildable(issue: Issue | None) -> None:
    if issue is None:
        raise Refusal("A builder works on an issue: call create_issue, and give its number as `issue`.")
    if issue.status == "cancelled" or issue.landed:
        raise Refusal(f"#{issue.number} is {issue.status}: file a new issue for more work.")
    if issue.builder:
        builder = await Agent.get(issue.builder)
        raise Refusal(f"#{issue.number} already has {builder.name}: use send_mail to tell it more.")
    if not any(source.id == issue.source and source.branch for source in await sources.of(issue.workspace)):
        raise Refusal(f"#{issue.number} is not about a git repository, and plain folders can only be read.")


async def _assign(issue: Issue, agent: Agent, role: Role) -> None:
    if role.kind == "builder":
        await docket.move(issue, "preparing", builder=agent.id)
    elif issue.status == "todo":
        await docket.move(issue, "researching")
