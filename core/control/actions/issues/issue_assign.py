"""Giving an issue an owner and a reviewer, and spawning agents for one task."""

from core.base.system.refusal import Refusal
from core.control.actions.authority import Boss
from core.control.actions.lifecycle import dispatch, handover, issue_trust, stuck_issues
from core.team.agents import agents, seats
from core.team.agents.agents import Agent, Role
from core.team.workspace import sources
from core.work.issues import issue_moves, issues, links, plans, record
from core.work.issues.fields import valid_text
from core.work.issues.issue_steps import APPROVED_STEPS
from core.work.issues.issues import Issue

NOBODY = ("", "nobody", "none", "no-one")


async def assign(boss: Boss, issue: Issue, name: str) -> None:
    """To an agent; or, given a role that no agent is called after, to one spawned for it."""
    if agents.slug(name) in NOBODY:
        await _give(boss, issue, None)
    elif boss.chart.find(name) or not agents.called(boss.chart.roles.values(), name):
        agent = boss.self_or_beneath(name)
        if not agent.permanent and issue.assignee != agent.id:
            raise Refusal(f"{agent.name} was spawned for another task: choose a hired agent, or a role to spawn.")
        await _give(boss, issue, agent)
    else:
        await assign_to_role(boss, issue, name)


async def assign_to_role(boss: Boss, issue: Issue, name: str) -> None:
    role = await _spawnable(boss, name)
    await _give(boss, issue, await _add_spawn(boss, role, "See this issue through.", issue, issue.thread))


async def spawn(boss: Boss, role_name: str, task: str, issue: Issue | None, thread: int) -> Agent:
    role = await _spawnable(boss, role_name)
    if issue is None and role.kind != "scout":
        raise Refusal(f"A {role.name} works on an issue: call create_issue, and give its number as `issue`.")
    if issue is None and not task.strip():
        raise Refusal("Say in `task` what the scout is to find out.")
    if issue and role.kind == "scout" and issue.is_closed:
        raise Refusal(f"#{issue.number} is {issue.status}: leave out `issue`, or file a new one.")
    owner = boss.chart.agents.get(issue.assignee) if issue else None
    if (
        issue
        and owner
        and role.kind != "scout"
        and owner.id != boss.top.id
        and boss.chart.role(owner).kind == role.kind
    ):
        raise Refusal(f"#{issue.number} already has {owner.name}: use send_mail to tell it more.")
    agent = await _add_spawn(boss, role, task, issue, issue.thread if issue else thread)
    if issue and (role.kind != "scout" or _is_only_a_question(issue)):
        await issues.revise(issue)
        await issue_trust.note_steering(boss.actor, issue)
        await _give(boss, issue, agent)
    await dispatch.dispatch(boss.workspace.id)
    return await Agent.get(agent.id)


async def name_reviewer(boss: Boss, issue: Issue, name: str) -> None:
    """With none named, one is found once the checks have passed."""
    reviewer = None if agents.slug(name) in NOBODY else boss.chart.named(name)
    if reviewer and reviewer.id == issue.reviewer:
        return
    if reviewer and reviewer.id == issue.assignee:
        raise Refusal(f"{reviewer.name} is the assignee of #{issue.number}, and so cannot review it.")
    if reviewer and not (reviewer.permanent and boss.chart.role(reviewer).kind == "reviewer"):
        raise Refusal(f"{reviewer.name} is not a hired reviewer: name one who is, or nobody to have one spawned.")
    if issue.is_closed or issue.step in APPROVED_STEPS:
        raise Refusal(f"The review of #{issue.number} is over.")
    if issue.step == "reviewing":
        await boss.require_leave_to_move(issue)
    former = boss.chart.agents.get(issue.reviewer)
    await handover.change_reviewer(issue, reviewer)
    if former:
        await handover.release(former, issue, f"#{issue.number} has another reviewer.")


async def _give(boss: Boss, issue: Issue, agent: Agent | None) -> None:
    boss.require_say_over(issue)
    if issue.assignee == (agent.id if agent else None):
        await dispatch.dispatch(issue.workspace, just_assigned=issue.id if boss.is_person else None)
        return
    former = boss.chart.agents.get(issue.assignee)
    if agent:
        await _require_fit(boss, issue, agent, former)
    await boss.require_leave_to_move(issue)
    await plans.withdraw_cards(issue)
    news = f"{boss.name} assigned #{issue.number} to {agent.name if agent else 'nobody'}."
    await record.add(issue, news + handover.where_the_work_is(issue))
    if agent:
        by_hand = boss.is_person or agent.id == boss.top.id
        await issue.change(
            manager=(agent.superior or agent.id) if by_hand else boss.top.id,
            flag=issue.flag if not boss.is_person else "",
        )
    await handover.pass_on(issue, agent)
    if former and (former.permanent or former.pending or boss.chart.role(former).kind != "scout"):
        await handover.release(former, issue, news)
    if agent and issue.status == "blocked":
        await stuck_issues.try_again(issue, f"{agent.name} has it now", has_new_assignee=True)
    elif agent and not issue.step and issue.status != "todo":
        await issue_moves.shelve(issue)
    await dispatch.dispatch(issue.workspace, just_assigned=issue.id)


async def _require_fit(boss: Boss, issue: Issue, agent: Agent, former: Agent | None) -> None:
    kind = boss.chart.role(agent).kind
    if issue.status == "cancelled":
        raise Refusal(f"#{issue.number} is cancelled: reopen it first, or file a new issue.")
    if issue.is_closed:
        raise Refusal(f"#{issue.number} is {issue.status}: file a new issue for more work.")
    if kind == "reviewer":
        raise Refusal(f"{agent.name} only reviews, and a reviewer is never the assignee: name it as the reviewer.")
    if former and not former.permanent and boss.chart.leads(former, agent.superior):
        raise Refusal(f"{former.name} retires with its team when #{issue.number} leaves it: file a part of it instead.")
    if issue.epic and kind != "manager" and boss.is_person and not await links.parts_of(issue):
        await issue.change(epic=False)
    if issue.epic and kind != "manager":
        raise Refusal(f"#{issue.number} is an epic, and takes a manager. Builders and scouts take its issues.")
    if kind == "builder" and not any(s.id == issue.source for s in await sources.of(issue.workspace)):
        raise Refusal(f"#{issue.number} is about no source, so there is nothing to build in: give it one.")
    if kind == "manager" and not agent.permanent and not issue.epic:
        if issue.is_built_on:
            raise Refusal(f"#{issue.number} has been built on, and cannot become an epic: file one for {agent.name}.")
        await issue.change(epic=True, plan=issue.plan or "wanted")


async def _spawnable(boss: Boss, name: str) -> Role:
    role = await agents.role_named(boss.workspace.id, name)
    if role.kind == "reviewer" or role.id == boss.chart.ceo.role:
        raise Refusal(
            "You can spawn a builder or scout of any role, or a coordinator for an epic. "
            "A reviewer is started for you, once a builder's checks have passed."
        )
    return role


async def _add_spawn(boss: Boss, role: Role, task: str, issue: Issue | None, thread: int) -> Agent:
    boss.chart.require_room_under(boss.top, for_hired=False)
    return await agents.add_agent(
        role,
        boss.top,
        label=issue.number if issue else await agents.next_label(role),
        issue=issue.id if issue else None,
        thread=thread,
        task=valid_text(task, "A task"),
        seat=await seats.cost(boss.settings, role),
        pending=True,
    )


def _is_only_a_question(issue: Issue) -> bool:
    """Then a scout's report ends it. Otherwise the scout only helps."""
    is_untouched = not (issue.assignee or issue.is_built_on or issue.epic or issue.plan)
    return is_untouched and issue.status in ("backlog", "todo")
