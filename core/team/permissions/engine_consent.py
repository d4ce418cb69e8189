"""An engine that has tools of its own, which we cannot confine, starts only after an owner's yes."""

from core.base.engines.common.protocol import Account, EngineFailure
from core.base.engines.providers.acp_presets import PRESETS, unconfined_command
from core.base.system.settings import Settings
from core.team.agents import permission_modes
from core.team.agents.agents import Agent
from core.team.limits import failure_retries
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Card
from core.team.messages.mail import Mail
from core.team.permissions import rules
from core.team.permissions.rights import ALLOW, DENY
from core.team.workspace.people import Person

RISK = (
    "It has file and shell tools of its own, which run outside the sandbox: they can read and change whatever you can, "
    "your keys included, with no card and in every mode. pocketcrew tells it not to use them, and cannot stop it."
)


async def lets_start(settings: Settings, agent: Agent, account: Account, first: Mail) -> bool:
    """If not, the agent waits until a person acts."""
    command = unconfined_command(settings, account.engine)
    if not command or await permission_modes.in_force(settings, agent) == "trust":
        return True
    title = PRESETS[account.engine].title
    rule = next((r for r in await rules.of(agent.workspace) if (r.kind, r.command) == ("engine", command)), None)
    if rule and not rule.denies:
        return True
    was_asked = any((ask.kind, ask.subject) == ("engine", command) for ask in await asks.open_in(agent.workspace))
    if rule:
        why = f"An owner has denied {title}. /model chooses another, and /allowed forget {rule.id} asks again."
    else:
        why = f"{title} needs an owner's yes, on a card that /attention shows."
        text = f"{RISK} A yes holds for all agents of this workspace, until the command changes or /allowed forgets it."
        card = Card(f"Run {title} with your full rights?", (ALLOW, DENY), text, code=command)
        await asks.raise_ask(agent.workspace, first.thread, "engine", card, subject=command)
    if rule or (was_asked and first.person):
        await failure_retries.hold(
            agent, first.thread, EngineFailure(why, passing=False), for_person=bool(first.person)
        )
    else:  # the card says it
        await agent.change(failure=why, failures=1, retry_at=None)
    return False


async def decided(ask: Ask, person: Person) -> None:
    await rules.add(ask.workspace, ask.subject, person, kind="engine", denies=not ask.is_yes)
    await failure_retries.thaw_all(ask.workspace)
