"""How the calls of Claude Code's own tools ended, for the loop breaker."""

import json
from typing import Any

from core.base.engines.claude.claude_launch import TEAM_PREFIX
from core.base.engines.common.protocol import Tried


class Tries:
    def __init__(self) -> None:
        self._begun: dict[str, str] = {}

    def read(self, frame: dict[str, Any]) -> list[Tried]:
        content = frame["message"].get("content") if frame["type"] in ("assistant", "user") else None
        ended = []
        for block in content if isinstance(content, list) else []:
            if block.get("type") == "tool_use" and not block["name"].startswith(TEAM_PREFIX):
                # A command's description is the model's remark on it, and differs from try to try.
                arguments = {name: value for name, value in block["input"].items() if name != "description"}
                self._begun[block["id"]] = f"{block['name']} {json.dumps(arguments, ensure_ascii=False)}"
            elif call := self._begun.pop(block.get("tool_use_id", ""), ""):
                ended.append(Tried(call, bool(block.get("is_error")), text_of(block.get("content"))))
        return ended


def text_of(content: str | list[dict[str, Any]] | None) -> str:
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content or [])
