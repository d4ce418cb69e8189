"""The built-in engine's way to OpenAI, whose newer models take tools in chat completions only without reasoning."""

import httpx2
import openai
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ModelSettings

from core.base.engines.builtin.openai_compatible import client_for
from core.base.engines.common.protocol import Account, Brief

ERRORS = (openai.OpenAIError,)


def connect(account: Account, http: httpx2.AsyncClient) -> Model:
    provider = OpenAIProvider(openai_client=client_for(account, http))
    return OpenAIResponsesModel(
        account.model, provider=provider, settings=OpenAIResponsesModelSettings(openai_store=False)
    )


def tuning(brief: Brief) -> ModelSettings:
    tools = [{"type": "function", "strict": False, **vars(tool)} for tool in brief.tools]
    return ModelSettings(
        extra_body={"tools": tools} | ({"reasoning": {"effort": brief.effort}} if brief.effort else {})
    )
