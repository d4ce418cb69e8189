"""Reads Claude Code's transcripts. Each entry names the one before it, so a rewound part is simply not reached."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.base.engines.providers import claude_settings
from core.base.engines.user_sessions.transcript import Passage, Transcript, entries_of, text_of

PROGRAM = "Claude Code"
_NOT_TYPED = re.compile(
    r"<(system-reminder|ide_\w+|local-command-\w+|command-message|task-notification|bash-std\w+)>.*?(</\1>|\Z)"
    r"|^\[Request interrupted by user[^\]\n]*\]",
    re.DOTALL,
)
_COMMAND = re.compile(r"\s*<command-name>([^<]*)</command-name>\s*(?:<command-args>(.*)</command-args>)?", re.DOTALL)
_OWN_COMMANDS = ("/pocketcrew", "/model", "/effort", "/compact", "/clear", "/resume", "/rename", "/add-dir")
"""They say nothing about the work."""
_ANSWERED_BY_THE_PERSON = "AskUserQuestion"


@dataclass(frozen=True)
class _Node:
    before: str | None
    passages: list[tuple[str, Passage]]
    """Each with the id of the call that it is, if it is one."""


def folder() -> Path:
    return claude_settings.folder_of(os.environ)


def files() -> Iterator[Path]:
    return folder().glob("projects/*/????????-????-????-????-????????????.jsonl")


def beginning(path: Path) -> Iterator[tuple[Path, str]]:
    """Its folder with each thing that the person said, which is empty where they said nothing."""
    for entry in entries_of(path):
        if "cwd" in entry and not entry.get("isSidechain"):
            said = [each.text for _, each in _passages(entry) if each.kind == "person"]
            yield Path(entry["cwd"]), "\n".join(said)


def read(path: Path) -> Transcript:
    nodes: dict[str, _Node] = {}
    results: dict[str, str] = {}
    last: dict[str, Any] = {}
    for entry in entries_of(path):
        if "uuid" not in entry or entry.get("isSidechain"):
            continue
        before = entry.get("parentUuid") or entry.get("logicalParentUuid")  # the second leads past a compaction
        nodes[entry["uuid"]] = _Node(before, list(_passages(entry)))
        for block in _blocks(entry):
            if block["type"] == "tool_result":  # those of parallel calls hang beside the chain
                results[block["tool_use_id"]] = Passage.of_call("", "", text_of(block.get("content"))).result
        if entry.get("type") in ("user", "assistant"):
            last = entry
    chain: list[Passage] = []
    at = last["uuid"]
    while node := nodes.pop(at, None):
        chain += [_answered(each, results.get(call_id, "")) for call_id, each in reversed(node.passages)]
        at = node.before
    return Transcript(chain[::-1], Path(last["cwd"]), last.get("gitBranch") or "")


def _answered(passage: Passage, result: str) -> Passage:
    if result and passage.text.startswith(f"{_ANSWERED_BY_THE_PERSON} "):
        return Passage.of_words("person", result)
    return Passage(passage.kind, passage.text, result)


def _passages(entry: dict[str, Any]) -> Iterator[tuple[str, Passage]]:
    attachment = entry.get("attachment") or {}
    if attachment.get("type") == "queued_command" and (words := _typed(text_of(attachment.get("prompt")))):
        yield "", Passage.of_words("person", words)
    if entry.get("isMeta") or entry.get("isApiErrorMessage"):
        return
    for block in _blocks(entry):
        if block["type"] == "tool_use" and (plan := block["input"].get("plan")):
            yield "", Passage.of_words("assistant", str(plan))
        elif block["type"] == "tool_use":
            yield block["id"], Passage.of_call(block["name"], json.dumps(block["input"], ensure_ascii=False), "")
        elif entry["type"] == "assistant" or entry.get("isCompactSummary"):
            if words := text_of([block]).strip():
                yield "", Passage.of_words("assistant", words)
        elif words := _typed(text_of([block])):
            yield "", Passage.of_words("person", words)


def _blocks(entry: dict[str, Any]) -> list[dict[str, Any]]:
    content = entry["message"]["content"] if entry.get("type") in ("user", "assistant") else []
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _typed(text: str) -> str:
    """Less what Claude Code has added to a person's message."""
    text = _NOT_TYPED.sub("", text).strip()
    if command := _COMMAND.match(text):
        return "" if command[1] in _OWN_COMMANDS else f"{command[1]} {command[2] or ''}".strip()
    return text
