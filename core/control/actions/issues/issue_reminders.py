"""No issue is left with nobody moving it: an agent that has the move and has stalled is reminded once."""

from core.base.jobs.queue import enqueue
from core.base.system.text_lists import some_of
from core.control.actions.issues import goal_autopilot, issue_notes, issue_plans
from core.control.actions.lifecycle import dispatch, rework, stuck_issues
from core.team.agents import chart
from core.team.agents.agents import Agent, Role
from core.team.automation import watchdogs
from core.team.messages import asks, mail
from core.team.turns import leases
from core.team.turns.leases import Lease
from core.team.workspace import events
from core.work.issues import goals, issue_moves, issues, links, record
from core.work.issues.issues import IS_OPEN, Issue

REMINDERS = {
    "building": "You ended your turn without calling submit_work. Submit the change, or say why you cannot.",
    "reviewing": "You ended your turn without a verdict. Call submit_review now.",
    "researching": "Your issue still waits for your report. End your turn with what you have found.",
}
NO_PLAN = "waits for a plan, and the person has no card. Call propose_plan."
NOT_STAFFED = "is yours, and nobody is working on it. Staff it, or set it done, blocked or cancelled with update_issue."
WITH_A_MANAGER = f"""
    flag = '' AND {IS_OPEN} AND (plan = 'wanted' OR assignee IS NOT NULL AND status = 'in_progress' AND step = '')"""

# What was filed since the manager's last answer, since a turn may have been cut short.
UNSTAFFED = f"""
    {IS_OPEN} AND assignee IS NULL AND NOT epic AND plan = '' AND turn IN (
        SELECT id FROM turn WHERE agent = $3 AND id > (
            SELECT coalesce(max(id), 0) FROM turn WHERE agent = $3 AND id < $4 AND outcome IN ('answered', 'stopped')
        )
    )"""
MOST_NAMED = 5


async def mind_issues(workspace_id: int) -> None:
    for issue in await issues.where(workspace_id, "step <> '' AND status <> 'blocked'"):
        if issue.waits_for_follow_up:
            await enqueue(issue_moves.STEP_JOB, issue.id)
        for agent in await stuck_issues.at_work_on(issue) if issue.step in REMINDERS else []:
            if not await _has_something_pending(agent, issue):
                await _remind(issue, agent)
    for issue in await issues.where(workspace_id, WITH_A_MANAGER):
        await _mind_manager(issue)
    await dispatch.dispatch(workspace_id)
    await goal_autopilot.steer(workspace_id)


async def tell_of_unstaffed(lease: Lease) -> None:
    """At the end of a manager's turn. It may have said that a builder is on it, so code says that nobody is."""
    workspace_id = lease.agent.workspace
    filed = await issues.where(workspace_id, UNSTAFFED, lease.agent.id, lease.turn.id)
    idle = [issue for issue in filed if not await _is_started_later(issue)]
    if idle:
        named = some_of([issue.label for issue in idle], MOST_NAMED)
        news = f"Nobody has started on {named}. /assign {idle[0].number} builder starts #{idle[0].number}."
        await events.emit(lease.turn.thread, "notice", news, turn=lease.turn.id)


async def _is_started_later(issue: Issue) -> bool:
    """By autopilot, or by its manager, who is woken when its blockers are done or its plan is approved."""
    return await goals.is_on_autopilot(issue) or bool(await links.hold_on(issue, "builder"))


async def _remind(issue: Issue, agent: Agent) -> None:
    turn = await leases.latest(agent.id, issue.id) if issue.step == "building" else None
    if turn and turn.answer and await rework.let_stand(issue):
        return
    if issue.reminded:
        last_words = [note.text for note in (await record.notes_on(issue))[-1:] if note.author == agent.name]
        await stuck_issues.get_stuck(issue, f"{agent.name} stopped without handing anything in.", "".join(last_words))
    else:
        await issue.change(reminded=True)
        await mail.send(agent, "note", REMINDERS[issue.step], issue=issue.id)


async def _mind_manager(issue: Issue) -> None:
    """It is flagged where a builder's would be stuck: there is no step to try again."""
    manager, wants_plan = await issue_plans.planner_of(issue), issue.plan == "wanted"
    if not await _is_a_managers_move(issue, manager) or await _is_on_it(manager):
        return
    was_stopped = any(each.kind == "stop" for each in await mail.waiting(manager.id))
    if not (issue.reminded or was_stopped):
        await issue.change(reminded=True)
        reminder = f"{issue.label} {NO_PLAN if wants_plan else NOT_STAFFED}"
        await mail.send(manager, "note", reminder, thread=issue.thread, issue=issue.id)
        return
    lack = "has not proposed a plan, and nothing is built without one" if wants_plan else "has put nobody on it"
    last_words = [f"It said: {each.body}" for each in await mail.latest_of(manager, 1) if each.from_agent == manager.id]
    await issue_notes.flag(
        issue, " ".join([f"{manager.name} {'was stopped, and ' if was_stopped else ''}{lack}.", *last_words])
    )


async def _is_a_managers_move(issue: Issue, manager: Agent) -> bool:
    """An epic that a person has merely filed wakes nobody."""
    if issue.status in ("blocked", "backlog") or await links.hold_on(issue, "manager"):
        return False
    parts = [part for part in await links.all_beneath(issue) if not part.is_closed]
    if issue.plan != "wanted":
        return not any(part.assignee or part.step or part.status == "blocked" for part in parts)
    if any(part.step for part in parts) or await asks.open_about(issue.workspace, issue.id, "plan"):
        return False
    owner = await Agent.get(issue.assignee) if issue.assignee else manager
    is_to_take_over = owner.id != manager.id and (await Role.get(owner.role)).kind != "builder"
    return not is_to_take_over and bool(any(each.assignee for each in [issue, *parts]) or (parts and issue.turn))


async def _is_on_it(manager: Agent) -> bool:
    """It may be waiting for a person, or for a scout."""
    team = await chart.load(manager.workspace)
    spawned = [each for each in team.children(manager) if not (each.permanent or each.pending)]
    has_scouts = any(team.role(each).kind == "scout" for each in spawned)
    return bool(
        has_scouts
        or await asks.open_for(manager, "question", "limit", "credits", "watchdog")
        or await _is_occupied(manager)
    )


async def _has_something_pending(agent: Agent, issue: Issue) -> bool:
    is_asking = any(ask.kind != "question" or ask.issue == issue.id for ask in await asks.open_for(agent))
    is_blocked = issue.step == "building" and await links.open_blockers(issue)
    return bool(is_asking or is_blocked or await _is_occupied(agent))


async def _is_occupied(agent: Agent) -> bool:
    is_at_work = await mail.will_wake(agent.id) or await leases.running(agent.id)
    return bool(is_at_work or await mail.awaits_an_answer(agent.id) or await watchdogs.is_awaited_by(agent.id))
