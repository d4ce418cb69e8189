"""What a person does to one agent: another try, a fresh conversation, another account or model."""

from dataclasses import dataclass

from core.base.engines import accounts
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.act_result import ActResult
from core.control.actions.agents import model_in_use, role_acts
from core.control.actions.authority import as_boss
from core.control.actions.lifecycle import stuck_issues
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.limits import account_outages, failure_retries
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.permissions.rights import as_person
from core.team.turns import conversations, leases
from core.team.turns.conversations import Ending
from core.team.workspace.people import Person
from core.work.issues.fields import valid_choice
from core.work.issues.issues import Issue

PERCENTAGES = range(5, 81)
RECORDS_ARE_KEPT = "Issues and their records are kept."


@dataclass(frozen=True)
class ModelEdit:
    """What is None stays as it is, and "default" is its role's. Each engine has an account of its own name."""

    account: str | None = None
    model: str | None = None
    effort: str | None = None
    compact_at: str | None = None
    """A percentage of the window."""


async def retry(person: Person, workspace_id: int, name: str) -> ActResult[Agent]:
    """With no name, the first agent that has failed, or else the CEO."""
    async with as_person(person, workspace_id, "approver"):
        failing = await agents.failing(workspace_id)
        agent = failing[0] if failing and not name else await _agent(workspace_id, name)
        turn = await leases.latest(agent.id)
        if not (agent.failure or (turn and turn.outcome in ("failed", "stopped"))):
            raise Refusal(f"The last turn of {agent.name} did not fail, so there is nothing to retry.")
        for outage in (await account_outages.of(workspace_id)).values():
            if outage.reason == agent.failure or (turn and turn.account == outage.account):
                await account_outages.lift(workspace_id, outage.account)
                await failure_retries.thaw_all(workspace_id)
        await failure_retries.thaw(agent)
        if agent.issue and (issue := await Issue.get(agent.issue)).is_stuck:
            await stuck_issues.try_again(issue, f"{person.name} said to try again")
        if turn and not await mail.will_wake(agent.id):
            words = f"{person.name} asks you to go on after all."
            await mail.send(agent, "continuation", words, thread=turn.thread, person=turn.person)
        await mail.nudge(agent.id)
    return ActResult(agent, f"{agent.name} is trying again.")


async def reset(person: Person, workspace_id: int, name: str) -> ActResult[Agent]:
    """Its next conversation knows nothing of the earlier ones."""
    agent = await _begin_afresh(person, workspace_id, name, "reset")
    return ActResult(agent, f"{agent.name} starts a fresh conversation. {RECORDS_ARE_KEPT}")


async def compact(person: Person, workspace_id: int, name: str) -> ActResult[Agent]:
    """Its next conversation begins with a summary."""
    agent = await _begin_afresh(person, workspace_id, name, "asked")
    return ActResult(agent, f"{agent.name} starts a fresh conversation, with a summary of this one.")


async def tune(person: Person, workspace_id: int, name: str, wanted: ModelEdit, settings: Settings) -> ActResult[Agent]:
    """Its seat is priced anew. On another account it takes that account's model, unless one is given.

    It asks the model's server for advice, so any transaction around it has to be `in_one_transaction`'s.
    """
    async with as_boss(person, workspace_id, "owner", settings) as boss:
        agent = boss.self_or_beneath(name)
        if not (values := _checked(wanted, settings)):
            raise Refusal("Say what to change.")
        if values.get("account", agent.account) != agent.account:
            values.setdefault("model", "")
        await agent.change(**values)
        await role_acts.reprice(boss, lambda each: each.id == agent.id)
        await failure_retries.thaw(agent)
        await mail.nudge(agent.id)
    sentence = model_in_use.in_words(agent, await model_in_use.running(settings, agent), is_new=True)
    return ActResult(agent, f"{sentence} {await model_in_use.advice(settings, agent)}".strip())


async def login_decided(ask: Ask, person: Person) -> None:
    await failure_retries.thaw_all(ask.workspace)


def _checked(wanted: ModelEdit, settings: Settings) -> dict[str, object]:
    values: dict[str, object] = {}
    if wanted.account is not None:
        values["account"] = accounts.valid_choice(settings, wanted.account)
    if wanted.model is not None:
        values["model"] = role_acts.valid_model(wanted.model)
    if wanted.effort is not None:
        effort = valid_choice(wanted.effort or "default", (*role_acts.EFFORTS, "default"), "an effort")
        values["effort"] = effort.replace("default", "")
    if wanted.compact_at is not None:
        values["compact_at"] = _percentage(wanted.compact_at)
    return values


def _percentage(text: str) -> int:
    if (number := text.strip().lower().removesuffix("%")) in ("", "default"):
        return 0
    if number not in map(str, PERCENTAGES):
        raise Refusal(f"{text[:40]!r} is not a share of the window: give {PERCENTAGES[0]}% to {PERCENTAGES[-1]}%.")
    return int(number)


async def _begin_afresh(person: Person, workspace_id: int, name: str, ending: Ending) -> Agent:
    async with as_person(person, workspace_id, "approver"):
        agent = await _agent(workspace_id, name)
        if await leases.running(agent.id) or await asks.open_for(agent, "permission"):
            raise Refusal(f"{agent.name} is in the middle of a turn: wait for it, or use /stop first.")
        await conversations.end_all(agent.id, ending)
        await failure_retries.thaw(agent)
        await mail.nudge(agent.id)
    return agent


async def _agent(workspace_id: int, name: str) -> Agent:
    return await (agents.named(workspace_id, name) if name else agents.ceo(workspace_id))
