"""Runs a repository's approved Claude Code hooks for a builder, on every engine, in the way of its own commands."""

import json
import shlex
from typing import Any

from core.base.sandbox.runner import Command
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.tools.tool import TurnContext
from core.work.checkouts import checkout_env, checkout_hosts
from core.work.checkouts.clones import GIT
from core.work.repositories import repo_hooks
from core.work.repositories.repo_hooks import Hook

OBJECTS = 2
"""The exit code with which a hook says no. Any other failure of a hook stops nothing."""
MOST_FILES = 200
EDITING = ("Write", "Edit", "MultiEdit")


async def around_command(context: TurnContext, event: str, command: str) -> str:
    """What the hooks object, if anything."""
    hooks = repo_hooks.approved(context.machine.settings.home, context.source).hooks_for(event, "Bash")
    return await _objection(context, hooks, event, tool_name="Bash", tool_input={"command": command})


async def before_submitting(context: TurnContext, base: str) -> None:
    """Engines edit files in ways of their own, so the hooks for edits run now, once for each changed file."""
    allowed, objections = repo_hooks.approved(context.machine.settings.home, context.source), []
    for_edits = {event: allowed.hooks_for(event, *EDITING) for event in ("PreToolUse", "PostToolUse")}
    for name in await _changed(context, base) if any(for_edits.values()) else ():
        edit = {"file_path": str(context.views.cwd / name)}
        for event, hooks in for_edits.items():
            objections.append(await _objection(context, hooks, event, tool_name="Edit", tool_input=edit))
    objections.append(await _objection(context, allowed.hooks_for("Stop"), "Stop", stop_hook_active=False))
    if any(objections):
        raise Refusal(clip("\n".join(["Nothing was submitted.", *filter(None, objections)]), 8000))


async def _changed(context: TurnContext, base: str) -> list[str]:
    script = f"exec 2>/dev/null; {GIT} add --all; {GIT} diff --cached --name-only --diff-filter=d {base}"
    return (await context.machine.runner.run(Command(script, context.views))).output.splitlines()[:MOST_FILES]


async def _objection(context: TurnContext, hooks: list[Hook], event: str, **facts: Any) -> str:
    settings, folder = context.machine.settings, str(context.views.cwd)
    told = shlex.quote(json.dumps({"hook_event_name": event, "cwd": folder, **facts}))
    for hook in hooks:
        assert context.source
        command = Command(
            f"printf %s {told} | bash -c {shlex.quote(hook.command)}",
            context.views,
            hosts=await checkout_hosts.for_agent(settings.home, context.lease.agent, context.source),
            seconds=min(hook.timeout, settings.command_seconds),
            env={"CLAUDE_PROJECT_DIR": folder},
        )
        outcome = await context.machine.runner.run(checkout_env.around(settings.home, context.source, command))
        if outcome.code == OBJECTS or (outcome.ok and _says_no(outcome.output)):
            return f"A hook of this repository objects: {clip(outcome.output.strip(), 2000)}"
    return ""


def _says_no(output: str) -> bool:
    try:
        answer = json.loads(output)
        specific = answer.get("hookSpecificOutput") or {}
        return bool(answer.get("decision") == "block" or specific.get("permissionDecision") == "deny")
    except (ValueError, AttributeError, RecursionError):
        return False
