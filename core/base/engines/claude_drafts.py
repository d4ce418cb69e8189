"""Follows Claude Code's stream for what it has written so far."""

from typing import Any

from core.base.engines import activity
from core.base.engines.claude_launch import TEAM_PREFIX
from core.base.engines.protocol import Draft


class Drafts:
    def __init__(self) -> None:
        self._text = ""

    def read(self, frame: dict[str, Any]) -> Draft | None:
        event = frame["event"] if frame["type"] == "stream_event" else {}
        if event.get("type") == "message_start":
            self._text = ""
        elif event.get("type") == "content_block_delta" and event["delta"].get("type") == "text_delta":
            self._text += event["delta"]["text"]
            return Draft(self._text)
        elif frame["type"] == "assistant" and not self._text.strip():
            for block in frame["message"].get("content") or []:
                if block.get("type") == "tool_use":
                    return Draft(activity.describe(block["name"].removeprefix(TEAM_PREFIX), block["input"]))
        return None
