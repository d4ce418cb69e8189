"""The size of a request whose server reports none, from the text that has passed through its turn."""

from dataclasses import replace

from core.base.engines.common import token_sizes
from core.base.engines.common.protocol import Brief, Usage
from core.control.turns import compaction


class Estimator:
    def __init__(self) -> None:
        self._context = self._window = self._read = self._written = 0
        self._draft = ""

    def begin(self, brief: Brief, conversation_tokens: int) -> None:
        """`conversation_tokens` is the size of the conversation's last request with its answer."""
        self._context = conversation_tokens or token_sizes.tokens_of_prompt(brief.instructions, brief.tools)
        self._window = compaction.window_of(brief)

    def note_read(self, text: str) -> None:
        self._read += token_sizes.tokens_in(text)

    def note_call(self, call: str) -> None:
        self._written += token_sizes.tokens_in(call)

    def note_draft(self, text: str) -> None:
        self._draft = text

    def completed(self, usage: Usage) -> Usage:
        """Call it once for each request, in order. Every engine shortens a conversation that outgrows the window."""
        if not usage.input_tokens:
            sent = min(self._context + self._read, self._window)
            received = usage.output_tokens or self._written + token_sizes.tokens_in(self._draft)
            usage = replace(usage, input_tokens=sent, output_tokens=received, is_estimate=True)
        self._context = usage.input_tokens + usage.output_tokens
        self._read, self._written, self._draft = 0, 0, ""
        return usage
