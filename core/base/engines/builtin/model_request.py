"""One request of the built-in engine, to whichever provider the brief's account names."""

import asyncio
import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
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

from core.base.engines.builtin import sendable_history, stray_thoughts, stream_end
from core.base.engines.builtin.bad_tool_calls import Unparsed
from core.base.engines.builtin.context_trim import TooLong
from core.base.engines.common.protocol import Account, Brief, Draft, EngineFailure, Rejected
from core.base.engines.providers.known_providers import provider_of
from core.base.engines.providers.model_server import NO_MODEL, client_options, explain_status, shown_address, status_of
from core.base.system.imports import lasting_imports, load_in_turn

_WIRES = {"anthropic": "anthropic_api", "openai": "openai_api"}
_WINDOW_IS_FULL = re.compile(
    r"context.(length|window|size)|prompt is too long|too many tokens|exceeds the maximum number of tokens"
    r"|maximum model length|request.too.large|>= ?n_ctx",
    re.IGNORECASE,
)
_NEVER_FITS = re.compile(r"request too large", re.IGNORECASE)
"""One request is over the account's tokens a minute, so waiting does not help."""
_WANTS_RESPONSES = re.compile(r"v1/responses|responses api|chatCompletion operation does not work", re.IGNORECASE)
_NO_EFFORT = re.compile(r"effort|reasoning|not support thinking", re.IGNORECASE)
_BAD_CALL = re.compile(r"(pars\w+|invalid|malformed) (\w+ )?tool.call|tool_use_failed", re.IGNORECASE)


@dataclass
class _Line:
    """The way to one account's model, and what has been learnt of that model since we started."""

    wire: ModuleType
    model: Model
    refuses_effort: bool = False
    thinks_aloud: bool = False


class Streamer:
    def __init__(self) -> None:
        self._lines: dict[Account, _Line] = {}

    def connect(self, account: Account, wire_name: str = "") -> _Line:
        """Slow the first time, since it loads the provider's library."""
        if not account.model:
            is_own = account.name == account.engine
            raise EngineFailure(NO_MODEL if is_own else f"{account.name} has no model: /model sets one.", passing=False)
        wire = wire_for(replace(account, provider=wire_name or account.provider))
        # The turn itself ends a silence.
        http = httpx2.AsyncClient(timeout=httpx2.Timeout(24 * 3600, connect=10), **client_options(account.url))
        http.event_hooks["response"].append(stream_end.on_response)
        self._lines[account] = _Line(wire, wire.connect(account, http))
        return self._lines[account]

    async def stream(
        self, brief: Brief, history: Sequence[ModelMessage]
    ) -> AsyncGenerator[Draft | ModelResponse, None]:
        """A request that is refused for its form has cost nothing, and is made again as the server wants it."""
        account = replace(brief.account, model=brief.model)
        line = self._lines.get(account) or await self._connect_in_a_thread(account)
        refused_effort_before = line.refuses_effort
        while True:
            try:
                async with aclosing(_request(line, brief, history)) as items:
                    async for item in items:
                        yield item
                return
            except Rejected as rejected:
                if _WANTS_RESPONSES.search(str(rejected)) and _is_chat(line):
                    line = await self._connect_in_a_thread(account, "openai")
                elif brief.effort and not line.refuses_effort and _NO_EFFORT.search(str(rejected)):
                    line.refuses_effort = True
                else:
                    line.refuses_effort = refused_effort_before  # so the effort was not the cause
                    raise

    async def _connect_in_a_thread(self, account: Account, wire_name: str = "") -> _Line:
        return await asyncio.to_thread(lambda: load_in_turn(lasting_imports()(self.connect), account, wire_name))


async def _request(
    line: _Line, brief: Brief, history: Sequence[ModelMessage]
) -> AsyncGenerator[Draft | ModelResponse, None]:
    account = brief.account
    parameters = ModelRequestParameters(instruction_parts=_instructions(brief))
    tuning = line.wire.tuning(replace(brief, effort="") if line.refuses_effort else brief)
    messages = sendable_history.of(history, needs_plain_ids=not _is_chat(line) or "claude" in brief.model)
    broke_off: tuple[type[Exception], ...] = (AgentRunError, httpx2.HTTPError, *line.wire.ERRORS)
    ending = stream_end.watch_next()
    try:
        async with line.model.request_stream(messages, tuning, parameters) as stream:
            text = ""
            async for event in stream:
                brief.silence.end()
                if written := _text_in(event):
                    text += written
                    if shown := stray_thoughts.after_them(text) or ("" if line.thinks_aloud else text):
                        yield Draft(shown)
        response: ModelResponse = stream.get()
    except broke_off as error:
        # A server's refusal may quote the key, and the failure has its words already.
        raise _explained(account, error) from (None if isinstance(error, ModelHTTPError) else error)
    stream_end.settle(response, ending)
    line.thinks_aloud |= stray_thoughts.remove_from(response)
    if stream_end.cut_of(response) == "closed" and not (response.text or "").strip():
        raise EngineFailure(_broken_off(account), passing=True)
    yield response


def _is_chat(line: _Line) -> bool:
    return line.wire.__name__.endswith("openai_compatible")


def _explained(account: Account, error: Exception) -> EngineFailure:
    """In the server's own words, where it gave any: as its answer, or in the middle of a stream."""
    body = getattr(error, "body", None) or getattr(error.__cause__, "body", None)
    if not isinstance(error, ModelHTTPError) and not body:
        failure = EngineFailure(_broken_off(account), passing=True)
        return _mendable(str(error), failure) or failure
    status = error.status_code if isinstance(error, ModelHTTPError) else status_of(body)
    failure = explain_status(account, status, body)
    failure.retry_after = getattr(error, "retry_after", None) or failure.retry_after
    if status == 429 and _NEVER_FITS.search(str(body)):
        return TooLong(str(failure), passing=False)
    return (status in (400, 413, 500, 502) and _mendable(str(body), failure)) or failure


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
