"""Follows the model's stream, to count each request once and when its figures are whole."""

from dataclasses import dataclass
from typing import Any

from core.base.engines.common.protocol import Cut, Usage

_CUTS: dict[str | None, Cut] = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "refusal"}


@dataclass(frozen=True)
class Reply:
    id: str
    usage: Usage
    calls_tools: bool
    cut: Cut | None


class Meter:
    def __init__(self) -> None:
        self.streaming = False
        self._message: dict[str, Any] = {}
        self._compaction: dict[str, Any] = {}

    def read(self, frame: dict[str, Any]) -> Reply | None:
        """The reply that this frame completes, if any."""
        if frame["type"] == "assistant":
            return self._unstreamed(frame["message"])
        if frame.get("subtype") == "compact_boundary":
            self._compaction = frame.get("compact_metadata") or {}
        event = frame["event"] if frame["type"] == "stream_event" else {}
        match event.get("type"):
            case "message_start":
                self._message, self.streaming = event["message"], True
            case "message_delta":
                counts = {name: count for name, count in (event.get("usage") or {}).items() if count}
                self._message |= event["delta"] | {"usage": (self._message.get("usage") or {}) | counts}
            case "message_stop" if self.streaming:
                return self._reply()
        return None

    def _unstreamed(self, message: dict[str, Any]) -> Reply | None:
        """When a stream breaks, Claude Code asks again without one. Its own error texts are "synthetic"."""
        if message.get("id") == self._message.get("id") or message.get("model") == "<synthetic>":
            return None
        self._message = message
        return self._reply()

    def _reply(self) -> Reply:
        self.streaming = False
        counts = self._message.get("usage") or {}
        fresh, written, cached, output = (
            counts.get(f"{name}_tokens") or 0
            for name in ("input", "cache_creation_input", "cache_read_input", "output")
        )
        # A compaction is a request that is not reported as one, so its sizes are added to the next.
        fresh += self._compaction.pop("pre_tokens", 0)
        output += self._compaction.pop("post_tokens", 0)
        usage = Usage(self._message.get("model", ""), fresh + written + cached, output, cached, written)
        reason = self._message.get("stop_reason")
        return Reply(self._message.get("id", ""), usage, calls_tools=reason == "tool_use", cut=_CUTS.get(reason))
