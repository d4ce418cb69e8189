"""Asks the local model for a plan's edits: at the address in the settings, else on our own server."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from core.base.engines.common import cut_answers
from core.base.engines.common.protocol import Account, Cut, EngineFailure, Usage
from core.base.engines.providers import context_window, model_server
from core.base.engines.providers.known_providers import PROVIDERS
from core.base.engines.providers.server_queue import Queues
from core.base.system.network import is_loopback
from core.base.system.settings import Settings, revealed
from core.work.forge import forge_prompt, model_download
from core.work.forge.plans import Plan
from core.work.forge.server import WINDOW, LocalServer

CHARACTERS_A_TOKEN = 3
TOKENS_A_LINE, SPARE_TOKENS = 30, 400


class TooLong(Exception):
    """The files and their edits would not fit in its window."""


@dataclass(frozen=True)
class Reply:
    text: str
    usage: Usage
    cut: Cut | None


def name_in(settings: Settings) -> str:
    """Empty if there is no local model."""
    if settings.forge_url:
        return settings.forge_model or model_server.shown_address(settings.forge_url)
    return found.name if (found := model_download.installed(settings.home)) else ""


@dataclass(frozen=True)
class LocalModel:
    settings: Settings
    server: LocalServer
    queues: Queues

    async def write(self, plan: Plan, pass_gate: Callable[[], Awaitable[None]]) -> Reply:
        """Raises `EngineFailure` if its server is at fault."""
        messages, most = forge_prompt.messages(plan), SPARE_TOKENS + plan.lines * TOKENS_A_LINE
        prompt = sum(len(each["content"]) for each in messages) // CHARACTERS_A_TOKEN
        async with self._reached(prompt) as account:
            body: dict[str, object] = {"model": account.model, "messages": messages, "temperature": 0}
            body["max_tokens"] = min(most, account.window - prompt)
            if account.provider == "llamacpp":
                body["grammar"] = forge_prompt.grammar(plan)
            elif account.provider == "vllm":
                body["structured_outputs"] = {"grammar": forge_prompt.grammar(plan)}
            await pass_gate()
            try:
                async with asyncio.timeout(seconds := self.settings.forge_seconds):
                    answer = await model_server.ask(
                        account, f"{account.url}/chat/completions", body, seconds=seconds + 1
                    )
            except TimeoutError:
                return Reply("", _usage(account, {}, prompt, ""), "length")
        try:
            choice = answer["choices"][0]
            text = str(choice["message"].get("content") or "")
            cut = "refusal" if choice["message"].get("refusal") else cut_answers.named_by(choice.get("finish_reason"))
            return Reply(text, _usage(account, answer.get("usage") or {}, prompt, text), cut)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise EngineFailure("The local model's answer is not a chat completion.", passing=False) from None

    @asynccontextmanager
    async def _reached(self, prompt: int) -> AsyncIterator[Account]:
        settings = self.settings
        if not settings.forge_url:
            if (local := model_download.installed(settings.home)) is None:
                raise EngineFailure("The local model is gone: run `pocketcrew forge setup`.", passing=False)
            _require_room(prompt, WINDOW)
            async with self.server.serving(settings, local) as account:
                yield account
            return
        account = Account("forge", "builtin", url=settings.forge_url, key=revealed(settings.forge_key))
        name = settings.forge_model or next(iter(await model_server.list_models(account)), "")
        served = await context_window.examine(account := replace(account, model=name))
        _require_room(prompt, served.window or WINDOW)
        ticket = self.queues.ticket(account.url, served.is_local, for_person=False)
        try:
            await ticket.take()
            yield replace(account, provider=served.provider, window=served.window or WINDOW)
        finally:
            ticket.leave()


def _require_room(prompt: int, window: int) -> None:
    if prompt + 2 * SPARE_TOKENS > window:
        raise TooLong


def _usage(account: Account, reported: dict[str, int], prompt: int, text: str) -> Usage:
    """`prompt` is our estimate of its tokens."""
    sent, received = (int(reported.get(f"{name}_tokens") or 0) for name in ("prompt", "completion"))
    tokens = sent or prompt, received or len(text) // CHARACTERS_A_TOKEN
    usd = 0 if _is_free(account) else None
    return Usage(account.model, *tokens, usd=usd, server=account.url, is_estimate=tokens != (sent, received))


def _is_free(account: Account) -> bool:
    """A service that stands in for a local server still sends its bill."""
    return PROVIDERS[account.provider].is_local or is_loopback(account.url)
