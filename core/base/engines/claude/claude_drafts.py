"""Follows Claude Code's stream for what it has written so far."""

from typing import Any

from core.base.engines.claude.claude_launch import TEAM_PREFIX
from core.base.engines.claude.claude_usage import Reply
from core.base.engines.common import activity, cut_answers
from core.base.engines.common.protocol import Answer, Cut, Draft, Step


class Drafts:
    def __init__(self) -> None:
        self._text = ""
        self._pieces: list[str] = []
        """Of an answer that was cut off. Claude Code goes on with it, and gives only the last piece for its result."""
        self.cut: Cut | None = None

    def end(self, reply: Reply) -> None:
        if reply.cut == "length":
            self._pieces.append(self._text)
        self.cut = reply.cut

    def answer(self, result: str, step: Step) -> Answer:
        last = self._text if self.cut else result
        if self.cut == "length" or (not self.cut and cut_answers.adds_nothing(self._pieces, last)):
            return Answer(cut_answers.joined(self._pieces), step, "length")
        return Answer(cut_answers.joined([*self._pieces, last]), step, self.cut)

    def read(self, frame: dict[str, Any]) -> Draft | None:
        event = frame["event"] if frame["type"] == "stream_event" else {}
        if event.get("type") == "message_start":
            self._text, self.cut = "", None
        elif frame["type"] == "user":  # a call's result, so what was cut off was no answer
            self._pieces = [] if _has_results(frame) else self._pieces
        elif event.get("type") == "content_block_delta" and event["delta"].get("type") == "text_delta":
            self._text += event["delta"]["text"]
            return Draft(self._text)
        elif frame["type"] == "assistant" and not self._text.strip():
            for block in frame["message"].get("content") or []:
                if block.get("type") == "tool_use":
                    return Draft(activity.describe(block["name"].removeprefix(TEAM_PREFIX), block["input"]))
        return None


def _has_results(frame: dict[str, Any]) -> bool:
    content = frame["message"].get("content")
    return isinstance(content, list) and any(block.get("type") == "tool_result" for block in content)
