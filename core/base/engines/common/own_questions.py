"""An outside engine's own way of asking the user, as a call of ours."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from core.base.engines.common.protocol import Brief, ToolCall

OURS = "ask_human"


def may_ask(brief: Brief) -> bool:
    return any(tool.name == OURS for tool in (*brief.tools, *brief.unlisted_tools))


def as_our_call(questions: Sequence[Mapping[str, Any]] | None) -> ToolCall:
    """Each has a `question` or a `title`, and `options` that are labels or have a `label` and a `description`."""
    first, *more = [_question(each) for each in questions or [{}]]
    return ToolCall(uuid.uuid4().hex, OURS, {**first, "more": more})


def _question(asked: Mapping[str, Any]) -> dict[str, Any]:
    """A button has room only for a label, so what each one means goes under the question."""
    options = [each if isinstance(each, dict) else {"label": str(each)} for each in asked.get("options") or []]
    meanings = "\n".join(f"• {each['label']}: {each['description']}" for each in options if each.get("description"))
    return {
        "question": f"{asked.get('question') or asked.get('title', '')}\n\n{meanings}",
        "options": [each["label"] for each in options],
        "multiple": bool(asked.get("multiSelect")),
    }
