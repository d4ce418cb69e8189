"""One request of the built-in engine, to whichever provider the brief's account names."""

import asyncio
import re
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from importlib import import_module
from types import ModuleType

import httpx2
from pydantic_ai.exceptions import AgentRunError, ModelHTTPError
from pydantic_ai.messages import (
    InstructionPart,
    ModelMessage,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
)
from pydantic_ai.models import Model, ModelRequestParameters

from core.base.engines.builtin import stream_end
from core.base.engines.builtin.bad_tool_calls import Unparsed
from core.base.engines.builtin.context_trim import TooLong
from core.base.engines.common.protocol import Account, Brief, Draft, EngineFailure
from core.base.engines.providers.known_providers import provider_of
from core.base.engines.providers.model_server import NO_MODEL, client_options, explain_status, shown_address
from core.base.system.imports import lasting_imports, load_in_turn

_WIRES = {"anthropic": "anthropic_api", "openai": "openai_api"}
_WINDOW_IS_FULL = re.compile(r"context.(length|window|size)|prompt is too long|too many tokens", re.IGNORECASE)
_BAD_CALL = re.compile(r"(pars\w+|invalid|malformed) (\w+ )?tool.call|tool_use_failed", re.IGNORECASE)


class Streamer:
    def __init__(self) -> None:
        self._connected: dict[Account, tuple[ModuleType, Model]] = {}

    def connect(self, account: Account) -> tuple[ModuleType, Model]:
        """Slow the first time, since it loads the provider's library."""
        if not account.model:
            is_own = account.name == account.engine
            raise EngineFailure(NO_MODEL if is_own else f"{account.name} has no model: /model sets one.", passing=False)
        wire = wire_for(account)
        # The turn itself ends a silence.
        http = httpx2.AsyncClient(timeout=httpx2.Timeout(24 * 3600, connect=10), **client_options(account.url))
        http.event_hooks["response"].append(stream_end.on_response)
        self._connected[account] = wire, wire.connect(account, http)
        return self._connected[account]

    async def stream(
        self, brief: Brief, history: Sequence[ModelMessage]
    ) -> AsyncGenerator[Draft | ModelResponse, None]:
        account = replace(brief.account, model=brief.model)
        connection = self._connected.get(account)
        if connection is None:
            connection = await asyncio.to_thread(lambda: load_in_turn(lasting_imports()(self.connect), account))
        wire, model = connection
        parameters = ModelRequestParameters(instruction_parts=_instructions(brief))
        broke_off: tuple[type[Exception], ...] = (AgentRunError, httpx2.HTTPError, *wire.ERRORS)
        ending = stream_end.watch_next()
        try:
            async with model.request_stream(list(history), wire.tuning(brief), parameters) as stream:
                text = ""
                async for event in stream:
                    brief.silence.end()
                    if written := _text_in(event):
                        yield Draft(text := text + written)
            response: ModelResponse = stream.get()
        except ModelHTTPError as error:
            failure = explain_status(account, error.status_code, error.body)
            raise (error.status_code in (400, 413, 500) and _mendable(str(error.body), failure)) or failure from None
        except broke_off as error:
            failure = EngineFailure(_broken_off(account), passing=True)
            raise _mendable(str(error), failure) or failure from error
        stream_end.settle(response, ending)
        if stream_end.cut_of(response) == "closed" and not (response.text or "").strip():
            raise EngineFailure(_broken_off(account), passing=True)
        yield response


def _instructions(brief: Brief) -> list[InstructionPart]:
    """Where a provider wants to be told what to cache, the library marks the end of the part that is not dynamic."""
    shared, own = brief.instructions[: brief.shared_length].strip(), brief.instructions[brief.shared_length :].strip()
    return [InstructionPart(shared), InstructionPart(own, dynamic=True)] if shared else [InstructionPart(own)]


def wire_for(account: Account) -> ModuleType:
    return import_module(f"{__package__}.{_WIRES.get(provider_of(account), 'openai_compatible')}")


def _broken_off(account: Account) -> str:
    return f"The model at {shown_address(account.url)} cannot be reached, or broke off its answer."


def _mendable(said: str, failure: EngineFailure) -> EngineFailure | None:
    """Local servers say these things in mid-stream too."""
    if _WINDOW_IS_FULL.search(said):
        return TooLong(str(failure), passing=failure.passing)
    return Unparsed(str(failure), passing=False) if _BAD_CALL.search(said) else None


def _text_in(event: object) -> str:
    match event:
        case PartStartEvent(part=TextPart(content=text)) | PartDeltaEvent(delta=TextPartDelta(content_delta=text)):
            return text
    return ""
