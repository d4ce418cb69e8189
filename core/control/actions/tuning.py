"""What a person does to one agent: another try, a fresh conversation, another model."""

from core.base.system.refusal import Refusal
from core.control.actions import delivering
from core.team import asks, gate, leases, mail, memory, org
from core.team.org import Agent
from core.team.people import Person
from core.team.permissions import as_person
from core.work.issues.docket import Issue

LONGEST_MODEL_NAME = 200


async def retry(person: Person, workspace_id: int, name: str) -> Agent:
    """With no name, the first agent that has failed, or else the CEO."""
    async with as_person(person, workspace_id, "approver"):
        failing = await org.failing(workspace_id)
        agent = failing[0] if failing and not name else await _agent(workspace_id, name)
        turn = await leases.latest(agent.id)
        if turn is None or turn.outcome not in ("failed", "stopped"):
            raise Refusal(f"The last turn of {agent.name} did not fail, so there is nothing to retry.")
        await gate.thaw(agent)
        if agent.issue and (issue := await Issue.get(agent.issue)).status == "blocked":
            await delivering.try_again(issue, f"{person.name} said to try again")
        if not await mail.will_wake(agent.id):
            await mail.send(
                agent,
                "continuation",
                f"{person.name} asks you to go on after all.",
                thread=turn.thread,
                person=turn.person,
            )
        await mail.nudge(agent.id)
    return agent


async def reset(person: Person, workspace_id: int, name: str) -> Agent:
    async with as_person(person, workspace_id, "approver"):
        agent = await _agent(workspace_id, name)
        if await leases.running(agent.id) or await asks.open_for(agent, "permission"):
            raise Refusal(f"{agent.name} is in the middle of a turn: wait for it, or use /stop first.")
        await memory.forget(agent.id)
        await gate.thaw(agent)
        await mail.nudge(agent.id)
    return agent


async def set_model(person: Person, workspace_id: int, name: str, model: str) -> Agent:
    """An empty model is the one in the settings."""
    if len(model) > LONGEST_MODEL_NAME or not model.isprintable():
        raise Refusal("That is not a model's name.")
    async with as_person(person, workspace_id, "owner"):
        agent = await _agent(workspace_id, name)
        await agent.change(model=model)
        await gate.thaw(agent)
        await mail.nudge(agent.id)
    return agent


async def _agent(workspace_id: int, name: str) -> Agent:
    return await (org.named(workspace_id, name) if name else org.ceo(workspace_id))
