"""One turn of one agent."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from core.base.engines.catalogue import Engines
from core.base.engines.common.protocol import Account, EngineFailure, Vanished
from core.base.engines.providers.context_window import Windows
from core.base.engines.providers.login_queue import Logins
from core.base.engines.providers.server_queue import Queues
from core.base.sandbox.machine import Machine
from core.base.store.database import OUTAGES
from core.base.store.presence_connection import Presence, is_present
from core.base.system.logs import explain, redact
from core.base.system.refusal import Refusal
from core.control.actions.agents import agent_placement
from core.control.turns import conversation_start, engine_events, next_mail, system_prompt, turn_endings, worker_turn
from core.control.turns.running_turn import RunningTurn
from core.control.turns.slots import Slots
from core.team.agents import account_choice
from core.team.agents.agents import Agent, Role
from core.team.limits import account_outages, failure_retries, gate
from core.team.messages import mail
from core.team.messages.mail import Mail
from core.team.permissions import engine_consent
from core.team.turns import leases
from core.team.turns.leases import Lease, LeaseLost, Turn
from core.team.workspace.workspaces import Workspace, changing
from core.work.forge import local_model
from core.work.forge.local_model import LocalModel
from core.work.forge.server import LocalServer

log = logging.getLogger(__name__)

LOGIN_BUSY_SECONDS = 0.3


@dataclass(frozen=True)
class TurnServices:
    """What the turns of one process share."""

    machine: Machine
    engines: Engines
    presence: Presence
    slots: Slots
    windows: Windows = field(default_factory=Windows)
    queues: Queues = field(default_factory=Queues)
    logins: Logins = field(default_factory=Logins)
    local_server: LocalServer = field(default_factory=LocalServer)


async def take_turn(services: TurnServices, agent_id: int) -> float | None:
    """Run the agent over its mail, if it has any and the gate lets it. Returns when to look again."""
    agent = await Agent.get(agent_id)
    try:
        async with changing(agent.workspace) as workspace:
            taken = await _take_lease(services, workspace, agent := await Agent.get(agent_id))
        if not isinstance(taken, tuple):
            return taken or failure_retries.seconds_frozen(agent)
        with suppress(LeaseLost):
            await _until_revoked(services, workspace, *taken)
        return 0 if await mail.is_anything_left(agent_id) else None
    finally:
        services.slots.give_back(agent_id)
        services.logins.end(agent_id)


async def _run(services: TurnServices, workspace: Workspace, lease: Lease, account: Account) -> None:
    """The turn, whole: set the desk, brief the engine, store each step, and end."""
    engine = await services.engines.get(account.engine)
    served = await services.windows.served(account)
    await worker_turn.fetch_checkout(services.machine, lease)
    context = replace(await system_prompt.context_for(services.machine, lease), window=served.window)
    if (
        context.kind == "builder"
        and lease.role.forge != "off"
        and local_model.name_in(settings := services.machine.settings)
    ):
        context = replace(context, local_model=LocalModel(settings, services.local_server, services.queues))
    current = RunningTurn(context, account.engine, engine, services.presence, services.slots)
    current.ticket = services.queues.ticket(
        account.url, account.at_once or served.is_local, for_person=bool(lease.turn.person)
    )
    prepare = partial(conversation_start.prepare, context, workspace, current, account, served)
    async with current.equipped():
        try:
            await engine_events.follow(context, current, engine, services.logins, *await prepare())
        except Vanished:
            await engine_events.follow(context, current, engine, services.logins, *await prepare("vanished"))
        finally:
            current.ticket.leave()


async def _take_lease(
    services: TurnServices, workspace: Workspace, agent: Agent
) -> tuple[Lease, Account] | float | None:
    """A number is the seconds after which to look again."""
    if (turn := await leases.running(agent.id)) and not await _reap(services, turn):
        return None
    first = await next_mail.first_mail(agent)
    if first is None or failure_retries.is_frozen(agent):
        return None
    if not await agent_placement.is_here(services.machine, agent, role := await Role.get(agent.role), first):
        return None
    # Before the gate's queries, since every machine waits for this lock.
    if not services.slots.take(agent.id, for_person=bool(first.person)):
        return None
    if (account := await _account(services, agent, role, first)) is None:
        return None
    issue = await next_mail.issue_for(agent, role, first)
    if not await gate.lets_start(workspace, agent, first, account=account.name, issue=issue):
        return None
    if not await engine_consent.lets_start(services.machine.settings, agent, account, first):
        return None
    if services.logins.is_busy(account):
        return LOGIN_BUSY_SECONDS
    services.logins.begin(account, agent.id)
    await next_mail.turn_to(agent, role, first)
    lease = await leases.take(
        agent,
        role,
        thread=first.thread,
        person=first.person,
        holder=services.presence.id,
        engine=account.engine,
        account=account.name,
    )
    return lease, account


async def _account(services: TurnServices, agent: Agent, role: Role, first: Mail) -> Account | None:
    settings = services.machine.settings
    try:
        return await account_outages.usable(settings, agent, account_choice.chosen(settings, role, agent))
    except Refusal as gone:
        await failure_retries.hold(
            agent, first.thread, EngineFailure(str(gone), passing=False), for_person=bool(first.person)
        )
        return None


async def _reap(services: TurnServices, turn: Turn) -> bool:
    """End a turn that nobody is running. This process runs each agent in one lane, so that includes any of its own."""
    if turn.holder != services.presence.id and await is_present(turn.holder):
        return False
    await turn_endings.cut_short(turn, "interrupted", "a restart")
    return True


async def _until_revoked(services: TurnServices, workspace: Workspace, lease: Lease, account: Account) -> None:
    with services.presence.watch(leases.REVOKED) as revoked:
        running = asyncio.create_task(_run_to_an_end(services, workspace, lease, account))
        running.add_done_callback(lambda _: revoked.put_nowait(lease.turn.id))
        try:
            while await revoked.get() != lease.turn.id:
                pass
        finally:
            running.cancel()
            await asyncio.wait([running])
        if not running.cancelled():
            running.result()


async def _run_to_an_end(services: TurnServices, workspace: Workspace, lease: Lease, account: Account) -> None:
    settings = services.machine.settings
    try:
        await _run(services, workspace, lease, account)
    except gate.OverLimit as over:
        async with lease.writing():
            await turn_endings.over_limit(lease, over.card)
    except gate.Held as held:
        async with lease.writing():
            await turn_endings.cut_short(lease.turn, "held", str(held))
    except EngineFailure as failure:
        failure.args = (redact(str(failure), [*settings.secrets(), account.key]),)
        log.info("%s could not use its model.", lease.agent.name, exc_info=True)
        async with lease.writing():
            await turn_endings.failed(settings, lease, account, failure)
    except LeaseLost:
        raise
    except Exception as error:
        # Counted as a failure, so that a fault of ours cannot turn into an endless run of paid requests.
        async with lease.writing():
            await turn_endings.failed(
                settings, lease, account, EngineFailure(explain(error), passing=isinstance(error, OUTAGES))
            )
