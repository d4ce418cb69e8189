"""What Claude Code says of a subscription: whether it pays for the requests, and how full its windows are."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from core.base.engines.common.protocol import Usage, Window

NAMES = {"five_hour": "five-hour", "seven_day": "weekly"}


class Plan:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._is_billed = any(name == "ANTHROPIC_AUTH_TOKEN" or name.startswith("CLAUDE_CODE_USE_") for name in env)
        self._is_over = False
        self.limited_until: datetime | None = None
        """When the allowance that has refused a request resets. A brief throttle names neither."""

    def read(self, frame: dict[str, Any]) -> list[Window]:
        """The windows that this frame tells of. Older versions name only the one that is nearest its limit."""
        if frame.get("subtype") == "init":
            self._is_billed |= frame.get("apiKeySource") != "none"
        info = frame.get("rate_limit_info") or {}
        self._is_over = bool(info.get("isUsingOverage", self._is_over))
        if info:
            is_limit = info.get("status") == "rejected" and info.get("rateLimitType") and info.get("resetsAt")
            self.limited_until = datetime.fromtimestamp(info["resetsAt"], UTC) if is_limit else None
        reported = {info.get("rateLimitType"): info} | (info.get("unifiedWindows") or {})
        return [
            Window(name, float(window["utilization"]), datetime.fromtimestamp(window["resetsAt"], UTC))
            for key, name in NAMES.items()
            if (window := reported.get(key)) and window.get("utilization") is not None and window.get("resetsAt")
        ]

    def charge(self, used: Usage | None) -> Usage | None:
        """Extra usage, past the plan's limit, is billed at the list price."""
        return replace(used, usd=0) if used and not (self._is_billed or self._is_over) else used
