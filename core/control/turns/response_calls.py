"""The calls of one response, which a model makes without having seen their results."""

from dataclasses import replace

from core.base.engines.common.protocol import ToolResult

REPLY_NOT_SENT = "\n\n[A call failed, so your turn goes on, and your `reply` has not been sent.]"


class ResponseCalls:
    def __init__(self) -> None:
        self.has_failed = False
        self._replies: list[str] = []
        self._has_handed_in = False

    def note(self, result: ToolResult, *, has_failed: bool) -> ToolResult:
        """Returns the result as the model is to read it."""
        self.has_failed |= has_failed
        self._has_handed_in = result.last_words == ""
        if result.last_words and result.last_words not in self._replies:
            self._replies.append(result.last_words)
        if self.has_failed and self._replies:
            self._replies = []
            return replace(result, text=result.text + REPLY_NOT_SENT)
        return result

    @property
    def last_words(self) -> str | None:
        """None if the turn goes on: a call has failed, or one came after the work was handed in."""
        if self._replies:
            return "\n\n".join(self._replies)
        return "" if self._has_handed_in and not self.has_failed else None
