"""In a small window, a long result or mail is clipped. The whole of it stays stored, and `read_on` turns its pages."""

import sys
from collections.abc import Sequence
from typing import Any

from pydantic_ai.messages import ModelMessage, ModelRequest, ToolReturnPart, UserPromptPart

from core.base.engines.common import token_sizes
from core.base.engines.common.protocol import ToolResult, ToolSpec

READ_ON = ToolSpec(
    "read_on",
    "Read what was left out of a clipped text.",
    {
        "type": "object",
        "properties": {"text": {"type": "integer"}, "start": {"type": "integer"}},
        "required": ["text", "start"],
    },
)
LONGEST_NOTE = 200


def add(history: list[ModelMessage], part: UserPromptPart | ToolReturnPart, window: int) -> None:
    """Mail may be twice as long as a result."""
    whole = str(part.content)
    size = token_sizes.share(window, sys.maxsize) * (2 if isinstance(part, UserPromptPart) else 1)
    if len(whole) <= size + LONGEST_NOTE:
        history.append(ModelRequest([part]))
        return
    number, head, tail = max(_stored(history), default=0) + 1, size * 2 // 3, size // 3
    note = f"[{len(whole) - head - tail:,} characters left out. {_how(number, head)}]"
    part.content = f"{whole[:head]}\n{note}\n{whole[-tail:]}"
    history.append(ModelRequest([part], metadata={"clipped": number, "whole": whole}))


def read_on(history: Sequence[ModelMessage], arguments: dict[str, Any], window: int) -> ToolResult:
    try:
        number, start = int(arguments["text"]), max(int(arguments["start"]), 0)
    except (KeyError, TypeError, ValueError, OverflowError):
        return ToolResult("read_on takes the two numbers that the clipped text gave.", failed=True)
    if (whole := _stored(history).get(number)) is None:
        return ToolResult("That text is no longer kept: make the call that gave it again.", failed=True)
    end = start + token_sizes.share(window, len(whole))
    return ToolResult(whole[start:end] + (f"\n[{_how(number, end)}]" if end < len(whole) else "\n[That is its end.]"))


def carry_over(forgotten: Sequence[ModelMessage]) -> dict[str, Any] | None:
    """What keeps the latest clipped text readable when its own message is forgotten."""
    return next((each.metadata for each in reversed(forgotten) if "clipped" in (each.metadata or {})), None)


def _stored(history: Sequence[ModelMessage]) -> dict[int, str]:
    return {data["clipped"]: data["whole"] for each in history if "clipped" in (data := each.metadata or {})}


def _how(number: int, start: int) -> str:
    return f"To see more, call read_on with text={number} and start={start}."
