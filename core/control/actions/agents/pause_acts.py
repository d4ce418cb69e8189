"""Pause, which holds work until it is resumed, and stop, which ends what agents are doing."""

from core.base.jobs.queue import enqueue
from core.base.store.database import transaction
from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.agents import agent_edit
from core.control.actions.issues import goal_autopilot
from core.control.actions.lifecycle import dispatch, handover, stuck_issues
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.limits import failure_retries
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.permissions import rights
from core.team.permissions.rights import as_person
from core.team.turns import leases
from core.team.workspace import events, people, sources
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace
from core.work.delivery import base_trials, command_menders
from core.work.issues import issue_moves, issues

WHILE_PAUSED = "No new model request starts, and messages are kept until you resume."


async def pause(person: Person, workspace_id: int) -> ActResult[None]:
    async with as_person(person, workspace_id, "approver") as workspace:
        await workspace.change(paused=True)
    return ActResult(None, f"{workspace.name} is paused. {WHILE_PAUSED}")


async def resume(person: Person, workspace_id: int) -> ActResult[None]:
    async with as_person(person, workspace_id, "approver") as workspace:
        await workspace.change(paused=False, paused_with_all=False)
        for source in await sources.of(workspace_id):
            await dispatch.nudge_source(source)
        await base_trials.take_up(workspace_id)
        await failure_retries.thaw_all(workspace_id)
        for agent_id in await mail.recipients_to_wake():
            await mail.nudge(agent_id)
        held = [agent.name for agent in await agents.active(workspace_id) if agent.paused_by]
    still_paused = f" Still paused: {', '.join(held)}." if held else ""
    return ActResult(None, f"{workspace.name} is running.{still_paused}")


async def pause_all(person: Person) -> ActResult[None]:
    """Every workspace in which they may pause. After an operator's, one that is made meanwhile starts paused too."""
    names = []
    async with transaction():
        for each in await _theirs(person):
            async with as_person(person, each.id, "approver") as workspace:
                await workspace.change(paused=True, paused_with_all=person.operator)
            names.append(workspace.name)
    return ActResult(None, f"Paused {', '.join(names)}. {WHILE_PAUSED}")


async def resume_all(person: Person) -> ActResult[None]:
    async with transaction():
        resumed = [await resume(person, each.id) for each in await _theirs(person)]
    return ActResult(None, " ".join(each.sentence for each in resumed))


async def _theirs(person: Person) -> list[Workspace]:
    known = await people.workspaces_of(person)
    if found := [each for each in known if people.reaches(await people.role_of(person, each.id), "approver")]:
        return found
    raise Refusal("That takes the approver role, and you have it in no workspace.")


async def stop(person: Person, workspace_id: int, name: str | None = None) -> ActResult[list[Agent]]:
    """Stop one agent, or everyone who is at work or about to be."""
    async with as_person(person, workspace_id, "approver"):
        meant = [await agents.named(workspace_id, name)] if name else await agents.active(workspace_id)
        stopped = [agent for agent in meant if await _is_busy(agent)]
        for agent in stopped:
            await halt(agent, person)
        if not name:
            await goal_autopilot.stop_all(workspace_id, f"{person.name} stopped the team.")
    if not stopped:
        return ActResult([], f"{meant[0].name} is not doing anything." if name else "Nobody is working.")
    return ActResult(stopped, f"Stopped {', '.join(agent.name for agent in stopped)}. The work so far is kept.")


async def hold_decided(ask: Ask, person: Person) -> None:
    """The answer to a card behind which an agent was on hold. Its subject names any others who were in the loop."""
    agent = await Agent.get(ask.agent)
    if ask.choice == "stop":
        for agent_id in {agent.id, *map(int, ask.subject.split())}:
            if not (each := await Agent.get(agent_id)).retired:
                await halt(each, person)
        return
    body = f"You were put on hold ({ask.card.title}), and may go on. Work towards an end, and repeat no failure."
    await failure_retries.thaw(agent)
    await mail.send(agent, "continuation", body, thread=ask.thread, issue=ask.issue)
    if not ask.is_yes:
        await agent.change(paused_by="person")
        await events.emit(ask.thread, "progress", f"{agent_edit.paused_in_words(agent)} {how_to_resume(agent)}")


def how_to_resume(agent: Agent) -> str:
    """In chat."""
    return f"/resume {agent.name} lets it go on."


async def halt(agent: Agent, person: Person) -> None:
    """End its turn, and let nothing that was already on its way wake it again."""
    turn = await leases.running(agent.id)
    waiting = await mail.waiting(agent.id)
    await leases.revoke(agent.id)
    if agent.superior is None:
        await goal_autopilot.stop_all(agent.workspace, f"{person.name} stopped {agent.name}.")
    await asks.withdraw(
        await asks.open_for(agent, "permission", "host", "limit"), f"{person.name} stopped {agent.name}."
    )
    await rights.lapse_grants(agent.id)
    refused = [each for each in waiting if each.kind == "message"] if agent.failure and not agent.retry_at else []
    if refused:  # the way out when it is a message itself that the model will not take
        await mail.mark_handled([each.id for each in refused], None)
        which = f"{len(refused)} waiting message{'s' if len(refused) != 1 else ''}"
        news = f"{agent.name} will not try again with the {which}. Send what you still want."
        await events.emit(refused[0].thread, "notice", news)
    await failure_retries.thaw(agent)
    await mail.hush(agent.id)
    await mail.stop_awaiting(agent.id)
    note = f"{person.name} stopped you. Do not go on with what came before this unless you are asked to."
    for thread in {turn.thread if turn else agent.thread, *(each.thread for each in waiting)}:
        await mail.send(agent, "stop", note, thread=thread, wakes=False)
    for issue in await issues.where(agent.workspace, "step <> '' AND status <> 'blocked'"):
        if issue.waits_for_follow_up and issue.builder == agent.id:
            await enqueue(issue_moves.STEP_JOB, issue.id)
        if agent.id in [each.id for each in await stuck_issues.at_work_on(issue, preparing_too=True)]:
            if issue.id != agent.issue:
                await mail.send(agent, "stop", note, wakes=False, issue=issue.id)
            await stuck_issues.get_stuck(issue, f"{person.name} stopped {agent.name}.", tell_manager=False)
    if await command_menders.task_of(agent):
        await handover.retire(agent, f"{person.name} stopped {agent.name}.")


async def _is_busy(agent: Agent) -> bool:
    """A builder that waits for its manager's answer counts too: with the manager stopped, it would be reminded."""
    if (
        await leases.running(agent.id)
        or await mail.will_wake(agent.id)
        or await asks.open_for(agent, "permission", "host")
    ):
        return True
    return bool(agent.issue) and await mail.awaits_an_answer(agent.id)
