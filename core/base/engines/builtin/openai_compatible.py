"""The built-in engine's way to any server that speaks OpenAI's chat completions."""

import httpx2
import openai
from pydantic_ai.models import Model
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ModelSettings

from core.base.engines.builtin import gemini_schemas
from core.base.engines.builtin.chat_stream import ChatModel, GeminiModel
from core.base.engines.common.protocol import Account, Brief, EngineFailure
from core.base.engines.providers.known_providers import provider_of

ERRORS = (openai.OpenAIError,)
LONGEST_ANSWER = 16_384
"""In tokens. With no limit, OpenRouter wants a balance that covers the most that the model could write."""


def client_for(account: Account, http: httpx2.AsyncClient) -> openai.AsyncOpenAI:
    """The gate counts and paces every request, so it makes none of its own."""
    return openai.AsyncOpenAI(base_url=account.url, api_key=account.key or "none", http_client=http, max_retries=0)


def connect(account: Account, http: httpx2.AsyncClient) -> Model:
    client = client_for(account, http)
    if provider_of(account) != "openrouter":
        profile = OpenAIModelProfile(
            # Qwen's chat template refuses a second system message, and others drop it.
            openai_chat_supports_multiple_system_messages=False,
            openai_chat_streaming_repeats_usage_totals=True,
            openai_chat_completion_tokens_omit_reasoning=_is_gemini(account.model),
        )
        kind = GeminiModel if _is_gemini(account.model) else ChatModel
        return kind(account.model, provider=OpenAIProvider(openai_client=client), profile=profile)
    if "/" not in account.model:
        reason = f"OpenRouter has no model {account.model}: its names begin with the maker, as in openai/gpt-5."
        raise EngineFailure(reason, passing=False)
    from pydantic_ai.models.openrouter import OpenRouterModel, OpenRouterModelSettings
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    # It hands a model's reasoning back, which some require, and marks what Anthropic's models should cache.
    caching = OpenRouterModelSettings(openrouter_cache_instructions=True, openrouter_cache_messages=True)
    return OpenRouterModel(account.model, provider=OpenRouterProvider(openai_client=client), settings=caching)


def tuning(brief: Brief) -> ModelSettings:
    """Our schemas are plain already, and both libraries would walk through all of them again for each request."""
    function_of = gemini_schemas.function_of if _is_gemini(brief.model) else vars
    tools = [{"type": "function", "function": function_of(tool)} for tool in brief.tools]
    extras: dict[str, object] = {
        "tools": tools,
        "tool_choice": "auto" if tools else "",
        "reasoning_effort": brief.effort,
    }
    if provider_of(brief.account) == "openrouter":
        extras["max_tokens"] = min(LONGEST_ANSWER, brief.window // 8 or LONGEST_ANSWER)
    return ModelSettings(extra_body={name: value for name, value in extras.items() if value})


def _is_gemini(model: str) -> bool:
    return "gemini" in model.lower()
