"""The way of signing in that a user's own Claude Code settings hold. Nothing else of those settings is loaded."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_COMMANDS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")


def folder_of(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def variables(env: Mapping[str, str]) -> dict[str, str]:
    given = _read(env).get("env")
    return {name: str(value) for name, value in given.items()} if isinstance(given, dict) else {}


def commands(env: Mapping[str, str]) -> dict[str, str]:
    """They run outside the sandbox, so never in an agent's clone, where a relative path would name the agent's file."""
    settings = _read(env)
    return {name: f"cd && {{ {settings[name]}\n}}" for name in _COMMANDS if settings.get(name)}


def _read(env: Mapping[str, str]) -> dict[str, Any]:
    try:
        settings = json.loads((folder_of(env) / "settings.json").read_bytes())
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}
