"""Which machine an agent runs on. It gets one with its first mail, and stays for as long as that one fits it."""

from core.base.engines.common.protocol import EngineFailure
from core.base.sandbox.machine import Machine
from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.authority import as_boss
from core.team.agents import agents, workers
from core.team.agents.agents import Agent, Role
from core.team.agents.workers import MAIN, Worker
from core.team.limits import failure_retries
from core.team.messages import mail
from core.team.messages.asks import Ask
from core.team.messages.mail import Mail
from core.team.turns import conversations
from core.team.workspace.people import Person

LOADS = """
    SELECT worker, count(*) AS placed, count(*) FILTER (
        WHERE id IN (SELECT agent FROM turn WHERE ended IS NULL)
           OR id IN (SELECT recipient FROM mail WHERE wakes AND NOT handled)
    ) AS busy
    FROM agent WHERE placed AND NOT retired GROUP BY worker"""


async def is_here(machine: Machine, agent: Agent, role: Role, first: Mail, *, is_escalated: bool) -> bool:
    """Whether this machine is to run its turn. If another is, that one is nudged. Only the main machine places."""
    here, label, account = machine.worker, agent.machine or role.machine, agent.account or role.account or role.engine
    if is_escalated:
        account = role.stronger_account or account
    worker = await Worker.get(agent.worker) if agent.worker else None
    if not (agent.placed and (worker.fits(label, account) if worker else label in ("", MAIN))):
        if here:
            await mail.nudge(agent.id)
            return False
        if not (able := await _able(agent, label, account)):
            await _wait_for_a_machine(agent, label, account, first)
            return False
        await _settle(agent, worker := await _least_busy(machine, agent, able))
    if agent.worker != here and (worker is None or await worker.is_present()):
        await mail.nudge(agent.id, agent.worker)
    return bool(agent.worker == here)


async def set_label(person: Person, workspace_id: int, name: str, label: str) -> ActResult[Agent | Role]:
    """For the agent of that name, or else for the role. A turn that is running ends where it is."""
    label = await _known_label(label)
    async with as_boss(person, workspace_id, "owner") as boss:
        everyone = list(boss.chart.agents.values())
        chosen = (
            agents.called(everyone, name)
            or agents.called(boss.chart.roles.values(), name)
            or agents.pick(everyone, name)
        )
        await chosen.change(machine=label)
        await _look_again(workspace_id)
    return ActResult(chosen, _in_words(chosen))


def _in_words(chosen: Agent | Role) -> str:
    where = f"a machine that is called or labelled {chosen.machine}" if chosen.machine else "any machine"
    who = f"{chosen.name} runs" if isinstance(chosen, Agent) else f"Agents in the role {chosen.name} run"
    return f"{who} on {where}, from the next turn."


async def _known_label(label: str) -> str:
    known = {MAIN, *(word for each in await workers.every() for word in (each.name, *each.labels))}
    if (label := workers.valid_label(label)) and label not in known:
        raise Refusal(f"No machine has the name or label {label}: choose {', '.join(sorted(known))} or any.")
    return label


async def release(worker_id: int, workspace_id: int) -> None:
    """Each of its agents goes elsewhere with its next mail, unless the worker is back by then."""
    await fetch("UPDATE agent SET placed = false WHERE worker = $1 AND workspace = $2", worker_id, workspace_id)
    await _look_again(workspace_id)


async def decided(ask: Ask, person: Person) -> None:
    if ask.is_yes:
        await release(int(ask.subject), ask.workspace)


async def _look_again(workspace_id: int) -> None:
    await failure_retries.thaw_all(workspace_id)
    for agent_id in await mail.recipients_to_wake():
        await mail.nudge(agent_id)


async def _able(agent: Agent, label: str, account: str) -> list[Worker | None]:
    """The CEO is nearest to the chat, and to the user's checkout, on the main machine."""
    if agent.superior is None and not label:
        return [None]
    fitting = [each for each in await workers.every() if each.slots and each.fits(label, account)]
    return [*([None] if label in ("", MAIN) else []), *[each for each in fitting if await each.is_present()]]


async def _least_busy(machine: Machine, agent: Agent, able: list[Worker | None]) -> Worker | None:
    if len(able := [each for each in able if each and each.id == agent.worker] or able) == 1:
        return able[0]
    loads = {row["worker"]: (row["busy"], row["placed"]) for row in await fetch(LOADS)}

    def load(worker: Worker | None) -> tuple[float, float]:
        busy, placed = loads.get(worker.id if worker else None, (0, 0))
        slots = worker.slots if worker else machine.settings.turns_at_once
        return busy / slots, placed / slots

    return min(able, key=load)


async def _settle(agent: Agent, worker: Worker | None) -> None:
    """A conversation holds the paths of its machine, and maybe work that was never stored: a summary replaces it."""
    if (worker_id := worker.id if worker else None) != agent.worker:
        await conversations.end_all(agent.id, "moved")
    await agent.change(placed=True, worker=worker_id)


async def _wait_for_a_machine(agent: Agent, label: str, account: str, first: Mail) -> None:
    needs = f"the account {account}" if account else "a model"
    news = f"No machine that is called or labelled {label} is running with {needs} (/machines places agents anew)."
    await failure_retries.hold(agent, first.thread, EngineFailure(news, passing=True), for_person=bool(first.person))
    await mail.nudge(agent.id)  # so that its lane learns when to try again
