"""Reads Codex's transcripts, which it calls rollouts. That of a fork only points at what came before it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from core.base.engines.user_sessions.transcript import Passage, Transcript, entries_of, text_of

PROGRAM = "Codex"
MOST_FORKS = 50
_CALLS = ("function_call", "custom_tool_call")
_OUR_SKILL = "$pocketcrew"


def folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def files() -> Iterator[Path]:
    return folder().glob("sessions/*/*/*/rollout-*.jsonl")


def beginning(path: Path) -> Iterator[tuple[Path, str]]:
    """Its folder with each thing that the person said, which is empty where they said nothing."""
    about = _about(path)
    if not isinstance(about.get("source"), dict):  # that would be a subagent's
        yield Path(about["cwd"]), ""
        yield from ((Path(about["cwd"]), _typed(entry)) for entry in _history(path))


def read(path: Path) -> Transcript:
    about = _about(path)
    passages: list[Passage] = []
    places: dict[str, int] = {}
    for entry in _history(path):
        payload = entry.get("payload") or {}
        kind = payload.get("type")
        if words := _typed(entry):
            if passages[-1:] != [said := Passage.of_words("person", words)]:  # some versions write it in two ways
                passages.append(said)
        elif kind == "thread_rolled_back" and payload["num_turns"]:
            turns = [place for place, each in enumerate(passages) if each.kind == "person"]
            del passages[next(iter(turns[-payload["num_turns"] :]), 0) :]
            places.clear()
        elif entry["type"] != "response_item":
            continue
        elif kind == "message" and payload["role"] == "assistant":
            passages.append(Passage.of_words("assistant", text_of(payload["content"])))
        elif kind in _CALLS:
            places[payload["call_id"]] = len(passages)
            passages.append(Passage.of_call(payload["name"], payload.get("arguments") or payload.get("input", ""), ""))
        elif str(kind).endswith("_output") and (place := places.get(payload.get("call_id", ""))) is not None:
            result = Passage.of_call("", "", text_of(payload.get("output"))).result
            passages[place] = replace(passages[place], result=result)
    return Transcript(passages, Path(about["cwd"]), (about.get("git") or {}).get("branch") or "")


def _about(path: Path) -> dict[str, Any]:
    return dict(next(entries_of(path), {})["payload"])


def _history(path: Path, depth: int = 0) -> Iterator[dict[str, Any]]:
    base = _about(path).get("history_base")
    if base and depth < MOST_FORKS:
        earlier = next(folder().glob(f"*sessions/**/rollout-*{base['thread_id']}.jsonl"), None)
        entries = _history(earlier, depth + 1) if earlier else ()
        yield from takewhile(lambda entry: entry.get("ordinal", 0) < base["end_ordinal_exclusive"], entries)
    yield from entries_of(path)


def _typed(entry: dict[str, Any]) -> str:
    """From its events, since the messages that a model gets as the user's hold Codex's own notes too."""
    payload = entry["payload"] if entry.get("type") == "event_msg" else {}
    words = ""
    if payload.get("type") == "user_message":
        words = payload["message"]
    elif payload.get("type") == "item_completed" and payload["item"]["type"] == "UserMessage":
        words = text_of(payload["item"]["content"])
    return words.strip().removeprefix(_OUR_SKILL).strip()
