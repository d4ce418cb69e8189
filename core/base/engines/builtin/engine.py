"""The built-in engine: a loop over pydantic-ai's model layer that stores each step before it takes the next."""

import uuid
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Protocol

from pydantic import ValidationError
from pydantic_ai.messages import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from core.base.engines.builtin import context_trim, result_pages, stream_end
from core.base.engines.builtin.bad_tool_calls import CORRECTION, Corrections, Unparsed
from core.base.engines.builtin.context_trim import TooLong
from core.base.engines.builtin.turn_images import Gallery
from core.base.engines.common import activity, cut_answers, images, token_sizes
from core.base.engines.common.protocol import (
    Answer,
    Brief,
    Cut,
    Draft,
    EngineEvent,
    EngineFailure,
    Image,
    Rejected,
    Step,
    ToolCall,
    ToolResult,
    Usage,
    Vanished,
)
from core.base.system.text import well_formed

NO_TEXT = "[Cut off before any text.]"


class Provider(Protocol):
    def stream(self, brief: Brief, history: Sequence[ModelMessage]) -> AsyncGenerator[Draft | ModelResponse, None]:
        """One request: any drafts, and then the response."""


class BuiltinEngine:
    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        ModelMessagesTypeAdapter.rebuild()  # a tenth of a second, which the first turn would spend on the event loop

    async def run(self, brief: Brief) -> AsyncGenerator[EngineEvent, None]:
        if token_sizes.is_small(brief.window):
            brief = replace(brief, tools=[*brief.tools, result_pages.READ_ON])
        try:
            history = ModelMessagesTypeAdapter.validate_json(f"[{','.join(brief.memory)}]")
        except ValidationError:
            raise Vanished from None
        if brief.drops_old_results and context_trim.drop_old_results(history):
            yield Step(_dump(history), fresh=True)
        gallery, corrections, has_spoken = Gallery(), Corrections(brief), False
        while True:
            seen: list[Image] = []
            for key, call in _unanswered(history):
                if not has_spoken:
                    yield Draft(activity.describe(call.tool_name, call.args or {}))
                result = await _call(brief, history, key, call)
                text = f"Error: {result.text}" if result.failed else result.text
                result_pages.add(
                    history, ToolReturnPart(call.tool_name, well_formed(text), call.tool_call_id), brief.window
                )
                seen += result.images
                yield Step(_dump(history[-1:]))
            if (words := await brief.turn.last_words()) is not None:
                said = [_ready_to_store(ModelResponse([TextPart(words)]))] if words else []
                yield Answer(words, Step(_dump(said)))
                return
            async with aclosing(self._respond(brief, history, gallery, corrections, seen)) as events:
                async for event in events:
                    yield event
            if isinstance(event, Answer):
                return
            has_spoken = any(isinstance(part, TextPart) and part.content.strip() for part in history[-1].parts)

    async def _respond(
        self, brief: Brief, history: list[ModelMessage], gallery: Gallery, corrections: Corrections, seen: list[Image]
    ) -> AsyncGenerator[EngineEvent, None]:
        """Add new mail and the model's response to `history`, asking again with less while that may help."""
        stored, forgot = len(history), False
        if (mail := await brief.turn.read_mail()).text:
            result_pages.add(history, UserPromptPart(mail.text), brief.window)
        if shown := [*seen, *mail.images]:  # after the last result, since nothing may come between results
            gallery.hang(history[-1], shown)
        _tell_calls_apart(history)
        while True:
            forgot |= await context_trim.fit(brief, history)
            await brief.turn.pass_gate()
            try:
                async with aclosing(self._provider.stream(brief, gallery.illustrate(history))) as stream:
                    async for item in stream:
                        if isinstance(item, Draft):
                            yield item
                        else:
                            response = _ready_to_store(item)
                break
            except Unparsed:
                corrections.count(None)
                history.append(ModelRequest([UserPromptPart(CORRECTION)]))
            except EngineFailure as failure:
                forgot |= await _lighten(brief, history, gallery, failure, has_forgotten=forgot)
        cut, is_misspoken = _cut_of(history, response), corrections.is_call_as_text(response)
        answer: str | None
        if cut:
            answer = _after_a_cut(history, response, cut, is_last_try=corrections.count_cut())
        else:
            history.append(response)
            if is_misspoken:
                history.append(ModelRequest([UserPromptPart(CORRECTION)]))
            answer = None if response.tool_calls or is_misspoken else _whole_text(history)
        step = Step(_dump(history if forgot else history[stored:]), _usage(brief, response), fresh=forgot)
        yield step if answer is None else Answer(answer, step, cut)
        if not cut:
            corrections.count(response)


def _cut_of(history: list[ModelMessage], response: ModelResponse) -> Cut | None:
    cut = stream_end.cut_of(response)
    if cut or response.tool_calls or not _is_go_on(history[-1]):
        return cut
    return "length" if cut_answers.adds_nothing([_whole_text(history[:-1])], response.text or "") else None


def _is_go_on(message: ModelMessage) -> bool:
    return [getattr(part, "content", "") for part in message.parts] == [cut_answers.GO_ON]


def _after_a_cut(history: list[ModelMessage], response: ModelResponse, cut: Cut, *, is_last_try: bool) -> str | None:
    """Prepare the next try, or give all the answer that there is. No call of such a response may run."""
    is_final = is_last_try or cut == "refusal"
    if cut == "closed" and not is_final:
        return None
    had_calls, reason = bool(response.tool_calls), (response.provider_details or {}).get("refusal") or ""
    text = "\n\n".join(filter(None, [response.text, reason]))
    history.append(_ready_to_store(replace(response, parts=[TextPart(text if text.strip() else NO_TEXT)])))
    if is_final:
        return _whole_text(history)
    history.append(ModelRequest([UserPromptPart(cut_answers.CALL_WAS_CUT if had_calls else cut_answers.GO_ON)]))
    return None


def _whole_text(history: list[ModelMessage]) -> str:
    """Of the last response, after those that it goes on from."""
    first = len(history) - 1
    while first > 1 and _is_go_on(history[first - 1]):
        first -= 2
    texts = [each.text or "" for each in history[first:] if isinstance(each, ModelResponse)]
    return cut_answers.joined([text for text in texts if text != NO_TEXT])


async def _call(brief: Brief, history: list[ModelMessage], key: str, call: ToolCallPart) -> ToolResult:
    if call.tool_name == result_pages.READ_ON.name:
        return result_pages.read_on(history, call.args_as_dict(), brief.window)
    return await brief.turn.call_tool(ToolCall(key, call.tool_name, call.args or {}))


async def _lighten(
    brief: Brief, history: list[ModelMessage], gallery: Gallery, failure: EngineFailure, *, has_forgotten: bool
) -> bool:
    """Make the next request more acceptable, or raise `failure`. Returns whether `history` was shortened.

    If forgetting once was not enough, the images go before any more of the conversation does. A shorter conversation is
    stored only once the server has taken it, so a refusal that has another cause loses nothing.
    """
    if isinstance(failure, TooLong) and not (gallery and has_forgotten) and await context_trim.shorten(brief, history):
        return True
    if gallery and images.may_have_caused(failure):
        gallery.take_down(history)
        return False
    if isinstance(failure, Rejected) and await context_trim.begin_afresh(brief, history):
        return True
    raise failure


def _unanswered(history: list[ModelMessage]) -> list[tuple[str, ToolCallPart]]:
    """The last response's calls that have no result yet: all of them, or those left by a park or a kill."""
    for answered, message in enumerate(reversed(history)):
        if isinstance(message, ModelResponse):
            key = (message.metadata or {}).get("key")
            return [(f"{key}:{index}", call) for index, call in enumerate(message.tool_calls)][answered:]
    return []


def _tell_calls_apart(history: list[ModelMessage]) -> None:
    """Anthropic refuses a conversation in which a local server has used an id twice."""
    used: set[str] = set()
    unanswered: list[str] = []
    for part in (part for message in history for part in message.parts):
        if isinstance(part, ToolCallPart):
            if part.tool_call_id in used:
                part.tool_call_id = f"call{len(used):05}"
            used.add(part.tool_call_id)
            unanswered.append(part.tool_call_id)
        elif isinstance(part, ToolReturnPart):
            part.tool_call_id = unanswered.pop(0)


def _ready_to_store(response: ModelResponse) -> ModelResponse:
    # Call ids cannot name a call: many local servers use the same ones in every response.
    response.metadata = {"key": uuid.uuid4().hex}
    return response


def _usage(brief: Brief, response: ModelResponse) -> Usage:
    used = response.usage
    tokens = used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens
    usd = None if used.cost is None else float(used.cost)
    return Usage(response.model_name or brief.model, *tokens, usd=usd, server=brief.account.url)


def _dump(messages: Sequence[ModelMessage]) -> list[str]:
    return [ModelMessagesTypeAdapter.dump_json([message]).decode()[1:-1] for message in messages]
