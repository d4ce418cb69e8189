"""One turn of one agent: next mail, gate, lease, prompt, engine, record, end."""

from contextlib import aclosing

from core.base.engines.common import cut_answers
from core.base.engines.common.protocol import Account, Answer, Draft, Vanished
from core.control.turns import (
    conversation_start,
    engine_events,
    engine_limits,
    next_mail,
    running_turn,
    turn_endings,
    turn_gate,
)
from core.control.turns.revocation import until_revoked
from core.control.turns.running_turn import RunningTurn
from core.control.turns.turn_gate import Admitted, NotNow
from core.control.turns.turn_services import TurnServices
from core.team.agents.agents import Agent
from core.team.limits import failure_retries
from core.team.messages import mail
from core.team.messages.mail import Mail
from core.team.turns import leases
from core.team.turns.conversations import Ending
from core.team.turns.leases import Lease
from core.team.workspace.workspaces import Workspace, changing


async def take_turn(services: TurnServices, agent_id: int) -> float | None:
    """Run the agent over its mail, if it has any and the gate lets it. Returns when to look again."""
    with services.released_after(agent_id):
        async with changing(await services.workspace_of(agent_id)) as workspace:
            agent = await Agent.get(agent_id)
            is_free = await turn_gate.is_between_turns(services, agent)
            first = await next_mail.first_mail(agent) if is_free else None  # 1. next mail
            if first is None:
                return failure_retries.seconds_frozen(agent)
            admission = await turn_gate.admit(services, workspace, agent, first)  # 2. gate
            if isinstance(admission, NotNow):
                return admission.seconds or failure_retries.seconds_frozen(agent)
            lease = await _take_lease(services, agent, first, admission)  # 3. lease
        await until_revoked(services.presence, lease, _run(services, workspace, lease, admission.account))
        return 0 if await mail.is_anything_left(agent_id) else None


async def _run(services: TurnServices, workspace: Workspace, lease: Lease, account: Account) -> None:
    async with (
        turn_endings.on_exception(services.machine.settings, lease, account),  # parked, held or failed
        running_turn.opened(services, workspace, lease, account) as current,
    ):
        try:
            await _run_engine(current)
        except Vanished:
            await _run_engine(current, last_ended_as="vanished")


async def _run_engine(current: RunningTurn, last_ended_as: Ending | None = None) -> None:
    brief, conversation = await conversation_start.prepare(current, last_ended_as)  # 4. prompt
    async with (
        engine_limits.enforced(current),
        engine_events.recorded(current, brief, conversation) as recorder,
        aclosing(current.engine.run(brief)) as events,  # 5. engine
    ):
        async for event in events:
            if isinstance(event, Draft):
                recorder.show(event)
                continue
            async with recorder.storing(event):  # 6. record
                if isinstance(event, Answer):
                    await turn_endings.answered(current.lease, cut_answers.marked(event))  # 7. end


async def _take_lease(services: TurnServices, agent: Agent, first: Mail, admission: Admitted) -> Lease:
    await next_mail.turn_to(agent, admission.role, first)
    return await leases.take(
        agent,
        admission.role,
        thread=first.thread,
        person=first.person,
        holder=services.presence.id,
        engine=admission.account.engine,
        account=admission.account.name,
    )
