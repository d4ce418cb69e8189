"""The calls of one response, which a model makes without having seen their results."""

from dataclasses import replace

from core.base.engines.common.protocol import REPLY_NOT_SENT, ToolResult

_ACTS = (
    *("create_issue", "update_issue", "cancel_issue", "note_issue", "propose_plan", "spawn_agent", "send_mail"),
    *("send_file", "ask_human", "record_decision", "update_state", "watch", "propose_schedule"),
)
"""Any other call may have been made for its result, so a reply beside it does not end the turn."""


class ResponseCalls:
    def __init__(self) -> None:
        self.has_failed = False
        self._has_result_to_read = False
        self._replies: list[str] = []
        self._has_handed_in = False

    def note_made(self, tool: str, *, has_failed: bool) -> None:
        self.has_failed |= has_failed
        self._has_result_to_read |= has_failed or tool not in _ACTS

    def note(self, tool: str, result: ToolResult, *, has_failed: bool) -> ToolResult:
        """Returns the result as the model is to read it."""
        if has_failed or not result.last_words:
            self.note_made(tool, has_failed=has_failed)
        self._has_handed_in = result.last_words == ""
        if result.last_words and result.last_words not in self._replies:
            self._replies.append(result.last_words)
        not_sent = self.take_reply_back()
        return replace(result, text=f"{result.text}\n\n{not_sent}") if not_sent else result

    def take_reply_back(self) -> str:
        """If the turn has to go on. Returns what the model is then told."""
        if not (self._has_result_to_read and self._replies):
            return ""
        self._replies = []
        return REPLY_NOT_SENT

    @property
    def last_words(self) -> str | None:
        """None if the turn goes on: a result has to be read, or a call came after the work was handed in."""
        if self._replies and not self._has_result_to_read:
            return "\n\n".join(self._replies)
        return "" if self._has_handed_in and not self.has_failed else None
