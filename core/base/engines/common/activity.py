"""What to show of a tool's call: in place of a draft, and on a live card."""

import json
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from core.base.system.text import well_formed
from core.base.system.text_length import one_line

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
    "browser": "Using the browser",
    "fetch_page": "Reading a web page",
}
_COMMANDS = ("run_command", "Bash")
_BEFORE_A_PROGRAM = re.compile(r"\s*(?:cd [^\s;&]+ *(?:&&|;) *|\w+=[^\s'\"]* +)*")
_PROGRAM = re.compile(r"(?:[\w.-]*/)*([a-z][\w.-]{0,19})(?!\S)")
_TASK = re.compile(r"(?: -m| run)? (?:(?:py|unit|vi)?test|build|lint|check|install|sync|dev|start)(?!\S)")


class Activity(str):
    """Our words, and not the model's."""


def describe(tool: str, arguments: Mapping[str, Any] | str) -> Activity:
    if tool in _ON_A_FILE:
        return Activity(f"{_ON_A_FILE[tool]} {_file_name(arguments) or 'a file'}…")
    return Activity(f"{_OTHERS.get(tool, 'Working')}…")


def of_call(tool: str, arguments: Mapping[str, Any] | str) -> str:
    """For a live card. A command is told of only while it runs, by `of_command`."""
    if tool in _COMMANDS or not (tool in _ON_A_FILE or tool in _OTHERS):
        return ""
    words = one_line(well_formed(describe(tool, arguments)).removesuffix("…"), 60)
    return words[0].lower() + words[1:]


def of_command(command: str) -> str:
    """Its program and any well-known task. Other arguments may hold a secret, and a whole channel reads this."""
    start = _BEFORE_A_PROGRAM.match(command[:1000])
    program = _PROGRAM.match(command[:1000], start.end() if start else 0)
    if not program:
        return "running a command"
    task = _TASK.match(command, program.end())
    return f"running {program[1]}{task[0] if task else ''}"


def _file_name(arguments: Mapping[str, Any] | str) -> str:
    try:
        given = json.loads(arguments) if isinstance(arguments, str) else arguments
        return PurePath(given.get("path") or given["file_path"]).name[:80]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return ""
