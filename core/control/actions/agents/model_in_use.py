"""What an agent runs on, and what is wrong with that. No key leaves here."""

import asyncio
from dataclasses import dataclass

from core.base.engines import account_check
from core.base.engines.common.protocol import Account
from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.team.agents import account_choice, escalations
from core.team.agents.agents import Agent, Role
from core.team.turns import conversations

ADVICE_SECONDS = 5


@dataclass(frozen=True)
class Running:
    account: str
    engine: str
    model: str
    effort: str
    """Empty, like the model, where the engine chooses."""
    compact_at: int
    tokens: int
    """Of its latest conversation."""
    window: int


async def running(settings: Settings, agent: Agent) -> Running:
    role = await Role.get(agent.role)
    is_escalated = await escalations.holds(role, agent, agent.issue)
    account = account_choice.chosen(settings, role, agent, is_escalated=is_escalated)
    latest = next((each for each in reversed(await conversations.of(agent.id)) if not each.ended), None)
    sizes = (latest.tokens, latest.window_tokens) if latest else (0, 0)
    percent = agent.compact_at or conversations.USUAL_PERCENT
    return Running(account.name, account.engine, account.model, agent.effort or role.effort, percent, *sizes)


def in_words(agent: Agent, now: Running, *, is_new: bool = False) -> str:
    when = " from its next turn" if is_new else ""
    effort = f", at {now.effort} effort" if now.effort else ""
    sentences = [
        f"{agent.name} runs on {now.model or 'the default model'}{when}.",
        f"Its account is {now.account}{effort}, and it compacts past {now.compact_at}%.",
    ]
    if now.tokens:
        window = f" of {now.window:,}" if now.window else ""
        sentences.append(f"Its conversation has {now.tokens:,}{window} tokens.")
    return " ".join(sentences)


async def advice(settings: Settings, agent: Agent) -> str:
    """What is wrong with its model, such as too small a window, if its server says so within moments."""
    account = account_choice.chosen(settings, await Role.get(agent.role), agent)
    return await outside(_warning_about, account) if account.url else ""


async def _warning_about(account: Account) -> str:
    try:
        return (await asyncio.wait_for(account_check.check_server(account), ADVICE_SECONDS)).warning
    except TimeoutError:
        return ""
    except Refusal as refusal:
        return str(refusal)
