"""Keeps the built-in engine's conversation inside the window in mid-turn. Ollama would cut it without a word."""

from collections.abc import Sequence

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from core.base.engines.builtin import result_pages
from core.base.engines.builtin.bad_tool_calls import CORRECTION
from core.base.engines.common import cut_answers, old_results, token_sizes
from core.base.engines.common.protocol import SUMMARY_ENDS, Brief, EngineFailure
from core.base.system.text_length import clip, one_line

SHORTEST_CLIPPED = 2000
LONGEST_SUMMARY = 12_000
MOST_CALLS_LISTED = 12
TOKENS_A_PART = 8
FOR_THE_ANSWER = 1 / 8
FORGOTTEN = "[The earlier part of this conversation no longer fits, and was left out.]"
REFUSED = "[The server refused this conversation, so it begins afresh. Check how your work stands before you go on.]"
_OUR_OWN = (CORRECTION, cut_answers.GO_ON, cut_answers.CALL_WAS_CUT)


class TooLong(EngineFailure):
    """The conversation does not fit the model's window."""


async def fit(brief: Brief, history: list[ModelMessage]) -> bool:
    """Shorten `history` until it leaves room for an answer. Returns whether it had to."""
    if not brief.window:
        return False
    prompt = token_sizes.tokens_of_prompt(brief.instructions, brief.tools)
    room, was_shortened = brief.window * (1 - FOR_THE_ANSWER) - prompt, False
    while sum(token_sizes.tokens_in(text) + TOKENS_A_PART for text in _texts(history)) > room:
        if room < 0 or not (was_shortened := await shorten(brief, history)):
            raise TooLong(
                f"The window of {brief.model} is {brief.window:,} tokens, which leaves no room to work beside "
                f"instructions and tools of about {prompt:,}. `pocketcrew doctor` says how to enlarge it.",
                passing=False,
            )
    return was_shortened


def drop_old_results(history: list[ModelMessage]) -> bool:
    """The long ones, between two turns. Returns whether there were any.

    Claude's thinking goes with them, since Anthropic refuses it once what came before it has changed. Any other
    model's stays: OpenAI and DeepSeek refuse a call that has lost its reasoning.
    """
    responses = [each for each in history if isinstance(each, ModelResponse)]
    if not responses or responses[-1].tool_calls:
        return False
    results = [part for message in history for part in message.parts if isinstance(part, ToolReturnPart)]
    long = [part for part in results if old_results.is_long(str(part.content))]
    for part in long:
        part.content = old_results.stub_of(str(part.content))
    for response in responses if long else ():
        if response.provider_name == "anthropic" or "claude" in (response.model_name or ""):
            response.parts = [part for part in response.parts if not isinstance(part, ThinkingPart)]
    return bool(long)


async def shorten(brief: Brief, history: list[ModelMessage]) -> bool:
    """Halve one mail or result that outweighs all the rest; else forget the older half; else halve the longest."""
    parts = [part for message in history for part in message.parts if isinstance(part, UserPromptPart | ToolReturnPart)]
    longest = max(parts, key=lambda part: len(str(part.content)))
    size, total = len(str(longest.content)), sum(map(len, _texts(history)))
    if (size <= SHORTEST_CLIPPED or size * 2 <= total) and await _forget_older_half(brief, history):
        return True
    if size > SHORTEST_CLIPPED:
        longest.content = clip(str(longest.content), size // 2)
    return size > SHORTEST_CLIPPED or _forget_arguments(history)


async def begin_afresh(brief: Brief, history: list[ModelMessage]) -> bool:
    """From the summary and the mail in hand, for a conversation that the server refuses, if it has any past."""
    responses = [index for index, message in enumerate(history) if isinstance(message, ModelResponse)]
    if not responses:
        return False
    in_hand = "\n\n".join(_mail_in(history[responses[-1] :]) or _mail_in(history)[-1:])
    summary = (brief.summary and await brief.summary(token_sizes.share(brief.window, LONGEST_SUMMARY))) or SUMMARY_ENDS
    history[:] = [ModelRequest([UserPromptPart("\n\n".join([REFUSED, summary, in_hand]))])]
    return True


async def _forget_older_half(brief: Brief, history: list[ModelMessage]) -> bool:
    """Cut just before a response, so that no call is parted from its result. A summary and the mail in hand stay."""
    cuts = [index for index, message in enumerate(history) if isinstance(message, ModelResponse)][1:]
    if not cuts:
        return False
    old = history[: (cut := cuts[len(cuts) // 2])]
    size = min(token_sizes.share(brief.window, LONGEST_SUMMARY), sum(map(len, _texts(history))) // 3)
    calls = [part for each in old for part in each.parts if isinstance(part, ToolCallPart)][-MOST_CALLS_LISTED:]
    listed = [f"- {one_line(f'{call.tool_name} {call.args_as_json_str()}', 90)}" for call in calls]
    sections = [
        FORGOTTEN,
        "\n".join(["Your last calls before what follows:", *listed]) if listed else "",
        (brief.summary and await brief.summary(size)) or SUMMARY_ENDS,
        "" if _mail_in(history[cut:]) else "".join(_mail_in(old)[-1:]),
    ]
    history[:cut] = [
        ModelRequest([UserPromptPart("\n\n".join(filter(None, sections)))], metadata=result_pages.carry_over(old))
    ]
    return True


def _mail_in(history: Sequence[ModelMessage]) -> list[str]:
    texts = [str(part.content) for message in history for part in message.parts if isinstance(part, UserPromptPart)]
    return [text.split(SUMMARY_ENDS, 1)[-1].strip() for text in texts if text not in _OUR_OWN]


def _forget_arguments(history: list[ModelMessage]) -> bool:
    """Of calls that have been made, such as one that wrote a long file."""
    calls = [part for message in history for part in message.parts if isinstance(part, ToolCallPart)]
    long = [call for call in calls if len(call.args_as_json_str()) > SHORTEST_CLIPPED]
    for call in long:
        call.args = {"shortened": clip(call.args_as_json_str(), SHORTEST_CLIPPED // 4)}
    return bool(long)


def _texts(history: Sequence[ModelMessage]) -> list[str]:
    parts = [part for message in history for part in message.parts]
    return [str(part.args if isinstance(part, ToolCallPart) else getattr(part, "content", "")) for part in parts]
