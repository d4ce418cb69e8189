"""What to show in place of a draft while a tool runs."""

import json
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

WRITING = ("write_file", "Write", "edit_file", "Edit", "forge")
"""The tools that change files, commands aside."""
_ON_A_FILE = {
    **dict.fromkeys(("read_file", "Read"), "Reading"),
    **dict.fromkeys(("write_file", "Write"), "Writing"),
    **dict.fromkeys(("edit_file", "Edit"), "Editing"),
    "send_file": "Sending",
}
_OTHERS = {
    **dict.fromkeys(("search_files", "Grep", "Glob"), "Searching"),
    **dict.fromkeys(("run_command", "Bash", "background_output"), "Running a command"),
    **dict.fromkeys(("git_status", "git_diff", "git_log"), "Looking at git"),
    "forge": "Having the local model write the edits",
    "read_issues": "Reading the issues",
    "create_issue": "Filing an issue",
    "update_issue": "Updating an issue",
    "propose_plan": "Writing a plan",
    "read_team": "Looking at the team",
    "spawn_agent": "Starting an agent",
}


class Activity(str):
    """Our words, and not the model's."""


def describe(tool: str, arguments: Mapping[str, Any] | str) -> Activity:
    if tool in _ON_A_FILE:
        return Activity(f"{_ON_A_FILE[tool]} {_file_name(arguments) or 'a file'}…")
    return Activity(f"{_OTHERS.get(tool, 'Working')}…")


def _file_name(arguments: Mapping[str, Any] | str) -> str:
    try:
        given = json.loads(arguments) if isinstance(arguments, str) else arguments
        return PurePath(given.get("path") or given["file_path"]).name[:80]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return ""
