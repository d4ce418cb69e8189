"""Drops long tool results from Claude Code's transcript, before a conversation is resumed with a cold cache."""

import json
from collections.abc import Mapping
from typing import Any

from core.base.engines.claude.claude_tool_results import text_of
from core.base.engines.common import old_results
from core.base.engines.providers import claude_settings
from core.base.system import atomic_files

_THINKING = ("thinking", "redacted_thinking")


def drop(env: Mapping[str, str], session: str) -> None:
    """The model's thinking goes with them, since Anthropic refuses it once what came before it has changed."""
    for transcript in claude_settings.folder_of(env).glob(f"projects/*/{session}.jsonl"):
        entries = [json.loads(line) for line in transcript.read_bytes().splitlines()]
        blocks = [block for entry in entries for block in _blocks(entry)]
        results = [block for block in blocks if block["type"] == "tool_result"]
        long = [block for block in results if old_results.is_long(text_of(block.get("content")))]
        if not long:
            continue
        for block in long:
            block["content"] = old_results.stub_of(text_of(block["content"]))
        lines = (json.dumps(entry, separators=(",", ":")) + "\n" for entry in _without_thinking(entries))
        atomic_files.write(transcript, "".join(lines).encode(), transcript.stat().st_mode & 0o777)


def _without_thinking(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each block of a response is an entry of its own, which names the entry before it."""
    kept: list[dict[str, Any]] = []
    in_place_of: dict[str, str] = {}
    for entry in entries:
        if entry.get("parentUuid") in in_place_of:
            entry["parentUuid"] = in_place_of[entry["parentUuid"]]
        if (blocks := _blocks(entry)) and all(block["type"] in _THINKING for block in blocks):
            in_place_of[entry["uuid"]] = entry["parentUuid"]
        else:
            kept.append(entry)
    return kept


def _blocks(entry: dict[str, Any]) -> list[dict[str, Any]]:
    content = entry["message"].get("content") if entry.get("type") in ("user", "assistant") else None
    return content if isinstance(content, list) else []
