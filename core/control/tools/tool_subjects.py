"""Tools that an agent loads by subject, so that their schemas do not go with every request.

The list that a model is given never changes, which would lose its cache. A schema comes as a result of `load_tools`,
and the tool is called through `call_tool`.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from core.base.engines.common.protocol import ToolCall, ToolResult, ToolSpec
from core.base.system.refusal import Refusal
from core.control.tools.arguments import as_object

LOAD, CALL = "load_tools", "call_tool"

SUBJECTS = {
    "manager": {
        "issues": (
            *("update_issue", "cancel_issue", "note_issue", "propose_plan", "set_goal"),
            *("link_github", "import_issues", "export_issues"),
        ),
        "team": ("read_team", "hire_agent", "change_agent", "ask_for_credits", "propose_team", "propose_role"),
        "git": ("git_status", "git_diff", "git_log", "read_change"),
        "knowledge": ("search_knowledge", "write_page", "record_decision", "update_state"),
        "mail": ("read_thread", "send_file"),
        "automation": ("watch", "propose_schedule"),
    },
    "builder": {
        "git": ("git_status", "git_diff", "git_log"),
        "knowledge": ("write_page", "record_decision"),
        "mail": ("send_mail", "read_thread", "send_file"),
        "web": ("browser", "fetch_page"),
        "automation": ("watch",),
    },
    "reviewer": {
        "git": ("git_status", "git_log"),
        "knowledge": ("search_knowledge",),
        "mail": ("send_mail", "read_thread", "send_file", "ask_human", "note_issue", "read_issues"),
        "web": ("browser",),
        "automation": ("watch",),
    },
}
"""By kind of role. Whatever else it has is listed with every request."""


@dataclass(frozen=True)
class Catalogue:
    """An agent's tools, as its model is told of them."""

    always: list[ToolSpec]
    by_subject: dict[str, list[ToolSpec]]

    @property
    def unlisted(self) -> list[ToolSpec]:
        return [spec for specs in self.by_subject.values() for spec in specs]

    @property
    def listed(self) -> list[ToolSpec]:
        if not self.by_subject:
            return self.always
        index = "; ".join(f"{name}: {' '.join(s.name for s in specs)}" for name, specs in self.by_subject.items())
        # Text, since Gemini and servers that follow a grammar fill in nothing for an object with no named properties.
        called = {"name": {"type": "string"}, "arguments": {"type": "string", "description": "A JSON object"}}
        return [
            *self.always,
            ToolSpec(
                LOAD, f"Show how to use more tools, by subject. {index}", _object({"subject": {"type": "string"}})
            ),
            ToolSpec(CALL, "Call one of those.", _object(called, optional="arguments")),
        ]

    def answer(self, call: ToolCall) -> ToolResult:
        """To a call of `load_tools`, where a tool's name does for its subject, or to one that cannot be `unwrapped`."""
        if call.name == CALL:
            return ToolResult(f"Give {CALL} a tool's `name`, and its `arguments` as one JSON object.", failed=True)
        wanted = str(call.arguments).lower()
        found = [
            spec
            for name, specs in self.by_subject.items()
            if name.removesuffix("s") in wanted or any(spec.name in wanted for spec in specs)
            for spec in specs
        ]
        if not found:
            return ToolResult(f"Give one of these as `subject`: {', '.join(self.by_subject)}.", failed=True)
        return ToolResult("\n".join([f"Call these through {CALL}.", *map(_usage_of, found)]))


def catalogue_of(kind: str, specs: Mapping[str, ToolSpec]) -> Catalogue:
    subjects = SUBJECTS.get(kind, {})
    by_subject = {subject: [specs[name] for name in names if name in specs] for subject, names in subjects.items()}
    always = [spec for name, spec in specs.items() if not any(name in names for names in subjects.values())]
    return Catalogue(always, {subject: found for subject, found in by_subject.items() if found})


def unwrapped(call: ToolCall) -> ToolCall:
    """The call that one of `call_tool` stands for, if it can be read. Small models put its arguments beside `name`."""
    if call.name != CALL:
        return call
    try:
        given = dict(as_object(call.arguments, CALL))
        name, arguments = given.pop("name"), as_object(given.pop("arguments", None) or {}, CALL)
    except (Refusal, KeyError):
        return call
    return ToolCall(call.key, str(name).strip().removeprefix("mcp__team__"), {**given, **arguments})


def _usage_of(spec: ToolSpec) -> str:
    return f"{spec.name}: {spec.description} {json.dumps(spec.parameters, separators=(',', ':'))}"


def _object(properties: dict[str, Any], optional: str = "") -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": [name for name in properties if name != optional]}
