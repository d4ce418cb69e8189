"""What an ACP agent asks of its client: leave to use a tool, and answers from the user."""

import re
from collections.abc import Sequence

from core.base.engines.common.engine_process import Frame
from core.base.engines.common.protocol import ToolSpec


def is_ours(call: Frame, tools: Sequence[ToolSpec]) -> bool:
    """Agents title a call of our read_file as team_read_file, mcp__team__read_file or read_file (team MCP Server)."""
    names = "|".join(re.escape(tool.name) for tool in tools)
    title = rf"(mcp[_:.]+)?team[_:./ -]+({names})|({names}) \(team\b[\w ]*\)"
    return call.get("kind") in (None, "other") and bool(re.fullmatch(title, call.get("title") or ""))


def permission(options: Sequence[Frame], *, allowed: bool) -> Frame:
    """Never "always", which the agent would store in the user's own settings."""
    wanted = "allow_once" if allowed else "reject_once"
    chosen = next((option["optionId"] for option in options if option["kind"] == wanted), None)
    return {"outcome": {"outcome": "selected", "optionId": chosen} if chosen else {"outcome": "cancelled"}}


def questions(elicitation: Frame) -> list[Frame]:
    """One for each field of its form."""
    fields = (elicitation.get("requestedSchema") or {}).get("properties") or {}
    asked = [_question(name, field) for name, field in fields.items()] or [{"question": ""}]
    asked[0]["question"] = f"{elicitation.get('message', '')}\n\n{asked[0]['question']}".strip()
    return asked


def _question(name: str, field: Frame) -> Frame:
    choice = field.get("items") or field
    titled = [each.get("title") or each["const"] for each in choice.get("oneOf") or choice.get("anyOf") or []]
    return {
        "question": field.get("description") or field.get("title") or name,
        "options": ["Yes", "No"] if field.get("type") == "boolean" else titled or choice.get("enum"),
        "multiSelect": field.get("type") == "array",
    }
