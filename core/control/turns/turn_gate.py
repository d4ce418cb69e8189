"""Whether an agent may start a turn now, and on which account. `core/team/limits/gate.py` has the limits."""

from dataclasses import dataclass

from core.base.engines.common.protocol import Account, EngineFailure
from core.base.store.presence_connection import is_present
from core.base.system.refusal import Refusal
from core.control.actions.agents import agent_placement
from core.control.turns import next_mail, turn_endings
from core.control.turns.turn_services import TurnServices
from core.team.agents import account_choice, escalations
from core.team.agents.agents import Agent, Role
from core.team.limits import account_outages, failure_retries, gate
from core.team.messages.mail import Mail
from core.team.permissions import engine_consent
from core.team.turns import leases
from core.team.workspace.workspaces import Workspace

LOGIN_BUSY_SECONDS = 0.3


@dataclass(frozen=True)
class Admitted:
    role: Role
    account: Account


@dataclass(frozen=True)
class NotNow:
    seconds: float | None = None
    """When to look again, where nothing will nudge the agent."""


async def is_between_turns(services: TurnServices, agent: Agent) -> bool:
    """A turn that nobody is running is ended. This process runs each agent in one lane, so that includes its own."""
    turn = await leases.running(agent.id)
    if turn is None:
        return True
    if turn.holder != services.presence.id and await is_present(turn.holder):
        return False
    await turn_endings.cut_short(turn, "interrupted", "a restart")
    return True


async def admit(services: TurnServices, workspace: Workspace, agent: Agent, first: Mail) -> Admitted | NotNow:
    """Call this under the workspace's lock, and inside `services.released_after`."""
    if failure_retries.is_frozen(agent):
        return NotNow()
    role = await Role.get(agent.role)
    issue = await next_mail.issue_for(agent, role, first)
    is_escalated = await escalations.holds(role, agent, issue)
    if not await agent_placement.is_here(services.machine, agent, role, first, is_escalated=is_escalated):
        return NotNow()
    # Before the gate's queries, since every machine waits for this lock.
    if not services.slots.take(agent.id, for_person=bool(first.person)):
        return NotNow()
    account = await _usable_account(services, agent, role, first, is_escalated=is_escalated)
    if account is None:
        return NotNow()
    if not await gate.lets_start(workspace, agent, first, account=account.name, issue=issue):
        return NotNow()
    if not await engine_consent.lets_start(services.machine.settings, agent, account, first):
        return NotNow()
    if services.logins.is_busy(account):
        return NotNow(LOGIN_BUSY_SECONDS)
    services.logins.begin(account, agent.id)
    return Admitted(role, account)


async def _usable_account(
    services: TurnServices, agent: Agent, role: Role, first: Mail, *, is_escalated: bool
) -> Account | None:
    settings = services.machine.settings
    try:
        wanted = account_choice.chosen(settings, role, agent, is_escalated=is_escalated)
        return await account_outages.usable(settings, agent, wanted)
    except Refusal as gone:
        await failure_retries.hold(
            agent, first.thread, EngineFailure(str(gone), passing=False), for_person=bool(first.person)
        )
        return None
