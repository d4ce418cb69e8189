"""Asks a server what it is, and which context window is really in force for a model."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.protocol import Account, BadLogin, EngineFailure
from core.base.engines.providers import ollama
from core.base.engines.providers.known_providers import PROVIDERS, provider_of
from core.base.engines.providers.model_server import ask, model_entries

LOCAL_SECONDS, HOSTED_SECONDS = 60, 3600  # a local server may be started again with another window
_LISTED = ("max_model_len", "context_length", "max_input_tokens")  # by vLLM, OpenRouter and Anthropic
_UNEXPECTED = (LookupError, TypeError, ValueError, AttributeError)


@dataclass(frozen=True)
class Served:
    provider: str = ""
    window: int = 0
    """0 when the server does not say."""

    @property
    def is_local(self) -> bool:
        return PROVIDERS[self.provider].is_local


class Windows:
    """Keeps the answers for a while, so that most turns ask nothing."""

    def __init__(self) -> None:
        self._known: dict[Account, tuple[float, Served]] = {}

    async def served(self, account: Account) -> Served:
        """A server that does not answer is left for the turn's own request to meet and explain."""
        until, served = self._known.get(account, (-math.inf, Served(provider_of(account), account.window)))
        if until > time.monotonic():
            return served
        try:
            served = await examine(account)
        except EngineFailure as failure:
            if failure.passing or isinstance(failure, BadLogin):
                return served
        seconds = LOCAL_SECONDS if served.is_local or not served.provider else HOSTED_SECONDS
        self._known[account] = time.monotonic() + seconds, served
        return served


async def examine(account: Account) -> Served:
    provider = provider_of(account)
    if not (account.url and account.model) or provider == "openai":  # whose list has no windows
        return Served(provider, account.window)
    entries = await model_entries(account)
    provider = provider or await identify(account, entries)
    window = account.window
    with suppress(*_UNEXPECTED):
        window = window or int(await _window(replace(account, provider=provider), entries.get(account.model, {})))
    return Served(provider, window)


async def identify(account: Account, entries: dict[str, dict[str, Any]]) -> str:
    for name in ("llamacpp", "vllm"):
        if any(entry.get("owned_by") == name for entry in entries.values()):
            return name
    for name, path in {"ollama": "api/ps", "lmstudio": "api/v1/models"}.items():
        with suppress(EngineFailure, *_UNEXPECTED):
            if "models" in await ask(account, f"{ollama.root(account)}/{path}", seconds=3):
                return name
    return ""


def warning(account: Account, served: Served) -> str:
    """Empty if the window is large enough for the account's engine, or is not known."""
    least = capabilities_of(account.engine).least_window
    if not 0 < served.window < least:
        return ""
    return (
        f"The window of {account.model} is {served.window:,} tokens, and the {account.engine} engine needs {least:,}: "
        + {
            "ollama": "Ollama cuts longer prompts silently. `pocketcrew setup` derives a model with a larger one.",
            "lmstudio": "load it with a larger context length.",
            "llamacpp": f"start llama-server with `--ctx-size {least}`.",
            "vllm": f"start vLLM with `--max-model-len {least}`.",
        }.get(served.provider, "choose a model with a larger one.")
    )


async def _window(account: Account, entry: dict[str, Any]) -> Any:
    root = ollama.root(account)
    match account.provider:
        case "ollama":
            return await ollama.window(account)
        case "llamacpp":
            props = await ask(account, f"{root}/props?{urlencode({'model': account.model})}")
            return props["default_generation_settings"]["n_ctx"]
        case "lmstudio":  # of a model that is not loaded, it tells only the most that it could have
            models = (await ask(account, f"{root}/api/v1/models"))["models"]
            loaded = [(model["key"], each) for model in models for each in model["loaded_instances"]]
            return min(each["config"]["context_length"] for key, each in loaded if account.model in (key, each["id"]))
    return next((entry[name] for name in _LISTED if entry.get(name)), 0)
