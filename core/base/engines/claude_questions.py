"""Claude Code's own tool for asking the user, as a call of ours."""

import uuid
from collections.abc import Mapping
from typing import Any

from core.base.engines.protocol import ToolCall

ASKING = "AskUserQuestion"
OURS = "ask_human"


def as_our_call(arguments: Mapping[str, Any]) -> ToolCall:
    first, *more = [_question(each) for each in arguments.get("questions") or [{}]]
    return ToolCall(uuid.uuid4().hex, OURS, {**first, "more": more})


def _question(asked: Mapping[str, Any]) -> dict[str, Any]:
    """A button has room only for a label, so what each one means goes under the question."""
    options = asked.get("options") or []
    meanings = "\n".join(f"• {each['label']}: {each['description']}" for each in options if each.get("description"))
    return {
        "question": f"{asked.get('question', '')}\n\n{meanings}",
        "options": [each["label"] for each in options],
        "multiple": bool(asked.get("multiSelect")),
    }
