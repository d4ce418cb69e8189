"""The built-in engine's way to Anthropic. Its OpenAI-compatible address would cache nothing."""

import anthropic
import httpx2
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.settings import ModelSettings

from core.base.engines.common.protocol import Account, Brief

ERRORS = (anthropic.AnthropicError,)


def connect(account: Account, http: httpx2.AsyncClient) -> Model:
    root = account.url.removesuffix("/v1")
    client = anthropic.AsyncAnthropic(base_url=root, api_key=account.key or "none", http_client=http, max_retries=0)
    caching = AnthropicModelSettings(anthropic_cache_instructions=True)
    return AnthropicModel(account.model, provider=AnthropicProvider(anthropic_client=client), settings=caching)


def tuning(brief: Brief) -> ModelSettings:
    tools = [
        {"name": each.name, "description": each.description, "input_schema": each.parameters} for each in brief.tools
    ]
    effort = {"output_config": {"effort": brief.effort}} if brief.effort else {}
    return ModelSettings(extra_body={"tools": tools, "cache_control": {"type": "ephemeral"}, **effort})
