"""When a conversation is ended and a fresh one begun. While its cache is warm, a long one is the cheaper of the two."""

import hashlib
from datetime import timedelta

from core.base.engines.common import token_sizes
from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.protocol import Account, Brief, Usage
from core.base.engines.providers.context_window import Served
from core.base.engines.providers.known_providers import PROVIDERS
from core.base.store.rows import now
from core.control.tools.tool import TurnContext
from core.control.turns import conversation_summary
from core.team.turns import conversations
from core.team.turns.conversations import USUAL_PERCENT, Conversation, Ending

NEAR_THE_END = 0.8


def has_lapsed(conversation: Conversation, account: Account, served: Served) -> bool:
    """Whether the provider has surely dropped what it had cached."""
    seconds = PROVIDERS[served.provider].cache_seconds
    if not account.url:
        seconds = {"claude": 300 if account.key else 3600, "codex": 1800}.get(account.engine, seconds)
    return bool(now() - conversation.used > timedelta(seconds=seconds))


def ending_for(conversation: Conversation, brief: Brief, percent: int, *, lapsed: bool) -> Ending | None:
    account = brief.account
    is_elsewhere = conversation.account != account.name
    if conversation.engine != account.engine or (is_elsewhere and capabilities_of(account.engine).keeps_own_transcript):
        return "moved"
    if conversation.tokens and not brief.memory:
        return "vanished"
    if conversation.tokens <= token_sizes.tokens_of_prompt(brief.instructions, brief.tools) + _summary_tokens(brief):
        return None  # a fresh one would be no smaller
    window = window_of(brief)
    if conversation.tokens >= window * NEAR_THE_END:
        return "full"
    is_long = conversation.tokens * 100 >= window * (percent or USUAL_PERCENT)
    return "cold" if is_long and is_cold(conversation, brief, lapsed=lapsed) else None


def is_cold(conversation: Conversation, brief: Brief, *, lapsed: bool) -> bool:
    """Whether its next request finds nothing of it cached."""
    as_cached = conversation.account, conversation.model, conversation.prompt
    return lapsed or as_cached != (brief.account.name, brief.model, _digest(brief))


def window_of(brief: Brief) -> int:
    return brief.window or capabilities_of(brief.account.engine).assumed_window


async def begin(
    context: TurnContext, account: Account, last: Conversation | None, ending: Ending | None
) -> Conversation:
    """With no ending, `last` is one that its engine never began, and it is used again."""
    lease = context.lease
    opening = await conversation_summary.of(context, token_sizes.share(context.window, conversation_summary.LONGEST))
    async with lease.writing():
        if last and not ending:
            await last.change(summary=opening)
            return last
        if last and ending:
            await conversations.end(last, ending)
        where = {"engine": account.engine, "account": account.name, "model": account.model}
        return await Conversation.add(
            agent=lease.agent.id, desk=conversations.issue_of(lease), first_turn=lease.turn.id, summary=opening, **where
        )


async def note(conversation: Conversation, brief: Brief, usage: Usage) -> None:
    await conversation.change(
        account=brief.account.name,
        model=brief.model,
        prompt=_digest(brief),
        tokens=usage.input_tokens + usage.output_tokens,
        window_tokens=brief.window,
        used=now(),
    )


def _summary_tokens(brief: Brief) -> int:
    return token_sizes.share(brief.window, conversation_summary.LONGEST) // token_sizes.BYTES_A_TOKEN


def _digest(brief: Brief) -> str:
    return hashlib.sha256(ascii((brief.instructions, [tool.name for tool in brief.tools])).encode()).hexdigest()[:16]
