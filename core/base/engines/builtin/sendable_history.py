"""A stored conversation as a strict provider takes it, whichever model wrote it. What is stored stays as it is."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart

NO_ANSWER, NO_OUTPUT = "[No answer.]", "[No output.]"
_Part = TypeVar("_Part")


def of(history: Sequence[ModelMessage], *, needs_plain_ids: bool) -> list[ModelMessage]:
    """Anthropic refuses a blank text, and an id such as Kimi's `functions.read_file:0`, which Kimi itself needs."""
    plain_ids: dict[str, str] = {}

    def mended(part: _Part) -> _Part:
        if isinstance(part, ToolReturnPart) and not str(part.content).strip():
            part = replace(part, content=NO_OUTPUT)
        if needs_plain_ids and isinstance(part, ToolCallPart | ToolReturnPart) and not _is_plain(part.tool_call_id):
            return replace(part, tool_call_id=plain_ids.setdefault(part.tool_call_id, f"moved{len(plain_ids):04}"))
        return part

    sendable: list[ModelMessage] = []
    for message in history:
        if isinstance(message, ModelResponse):
            parts = [mended(part) for part in message.parts if not isinstance(part, TextPart) or part.content.strip()]
            has_content = any(isinstance(part, TextPart | ToolCallPart) for part in parts)
            sendable.append(replace(message, parts=parts if has_content else [*parts, TextPart(NO_ANSWER)]))
        else:
            sendable.append(replace(message, parts=[mended(part) for part in message.parts]))
    return sendable


def _is_plain(call_id: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", call_id))
