"""A repository's Claude Code hooks and MCP servers. They run code, so they count only as an owner has approved them."""

import json
import re
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from core.base.sandbox.views import Views
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.team.workspace.sources import Source
from core.work.repositories import folders

LARGEST_FILE = 100_000
EVENTS = ("PreToolUse", "PostToolUse", "Stop")


class Hook(BaseModel):
    type: str = ""
    command: str = ""
    timeout: float = 60


class Group(BaseModel):
    matcher: str = ""
    hooks: list[Hook] = []


class Server(BaseModel):
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}


class RepoHooks(BaseModel):
    hooks: dict[str, list[Group]] = {}
    servers: dict[str, Server] = Field({}, alias="mcpServers")

    @property
    def text(self) -> str:
        """All that would take effect; empty if that is nothing."""
        content = self.model_dump(by_alias=True, exclude_defaults=True)
        return json.dumps(content, indent=1) if content else ""

    def hooks_for(self, event: str, *tools: str) -> list[Hook]:
        groups = [group for group in self.hooks.get(event, []) if not tools or _matches(group.matcher, tools)]
        return [hook for group in groups for hook in group.hooks if hook.type == "command"]


def present(home: Path, source: Source) -> RepoHooks:
    """On the target branch, so that a builder cannot give itself any."""
    folder = folders.reading_copy(home, source)
    hooks = _parsed(folder, ".claude/settings.json").hooks
    return RepoHooks(
        hooks={event: hooks[event] for event in EVENTS if hooks.get(event)},
        mcpServers=_parsed(folder, ".mcp.json").servers,
    )


def faults(home: Path, source: Source) -> list[str]:
    """Why a file that is there gives no hooks or servers."""
    folder, found = folders.reading_copy(home, source), []
    for name in (".claude/settings.json", ".mcp.json"):
        try:
            RepoHooks.model_validate_json(read_inside(folder, name).strip() or "{}")
        except ValidationError as error:
            problem = error.errors()[0]
            cause = one_line(": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]])), 300)
            found.append(f"{name} of {source.name} is left out, since it cannot be read ({cause}).")
    return found


def approved(home: Path, source: Source | None) -> RepoHooks:
    if source and source.extras_allowed and (found := present(home, source)).text == source.extras_decided:
        return found
    return RepoHooks(mcpServers={})


def read_inside(folder: Path, name: str) -> str:
    """Empty if it is missing, too large, or a link that leads out of the folder."""
    with suppress(Refusal, OSError):
        path = Views(cwd=folder, home=folder, readable=(folder.resolve(),)).resolve(name)
        if path.is_file() and path.stat().st_size <= LARGEST_FILE:
            return path.read_text("utf-8-sig", "replace")
    return ""


def _parsed(folder: Path, name: str) -> RepoHooks:
    try:
        return RepoHooks.model_validate_json(read_inside(folder, name) or "{}")
    except ValidationError:
        return RepoHooks(mcpServers={})


def _matches(matcher: str, tools: tuple[str, ...]) -> bool:
    with suppress(re.error):
        return matcher in ("", "*") or any(re.fullmatch(matcher, tool) for tool in tools)
    return False
