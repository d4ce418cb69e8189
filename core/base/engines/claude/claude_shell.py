"""Claude Code's Bash tool. The runner runs the command, and Claude Code's own shell only replays the outcome."""

import json
import shlex
import uuid
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from core.base.engines.claude.claude_file_guard import deny_rules
from core.base.engines.common.engine_process import Launch
from core.base.engines.common.protocol import Brief
from core.base.engines.providers.claude_program import sign_in_commands
from core.base.sandbox.runner import Outcome
from core.base.system.settings import Settings

# Refuses all but our own scripts, so it never reads the user's shell profile or runs a command that we did not see.
_SHELL = """#!/bin/sh
for script; do :; done
case "$script" in *{token}*) exec /usr/bin/env -i PATH={path} /bin/sh -c "$script" ;; esac
exit 1
"""


class Shell:
    def __init__(self, settings: Settings, brief: Brief, scratch: Path) -> None:
        self._settings = settings
        self._brief = brief
        self._folder = scratch / uuid.uuid4().hex

    def install(self, launch: Launch) -> Launch:
        self._folder.mkdir()
        program = self._folder / "bash"
        program.write_text(_SHELL.format(token=f"{self._folder.name}/call-", path=shlex.quote(launch.env["PATH"])))
        program.chmod(0o700)
        rules = {"permissions": {"deny": deny_rules(self._brief.views)}}
        signing_in = sign_in_commands(self._settings, self._brief.account)  # Claude Code takes only one such file
        (self._folder / "settings.json").write_text(json.dumps(rules | signing_in))
        flags = [f"--settings={self._folder / 'settings.json'}"]
        limit = str(int(max(self._settings.command_seconds, 120) * 1000))
        env = {"CLAUDE_CODE_SHELL": str(program), "BASH_DEFAULT_TIMEOUT_MS": limit, "BASH_MAX_TIMEOUT_MS": limit}
        return replace(launch, argv=launch.argv + flags, env=launch.env | env)

    async def run(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """What the Bash tool should be given in place of `arguments`."""
        script = self._folder / f"call-{uuid.uuid4().hex}"
        script.write_text(await self._replayed(arguments, script), encoding="utf-8", errors="replace")
        return {"command": shlex.join(["/bin/sh", str(script)])}

    async def _replayed(self, arguments: Mapping[str, Any], script: Path) -> str:
        asked = float(arguments.get("timeout") or 0) / 1000
        seconds = min(asked, self._settings.command_seconds) if asked > 0 else self._settings.command_seconds
        background = bool(arguments.get("run_in_background"))
        outcome = await self._brief.turn.run_command(arguments["command"], seconds, background=background)
        if isinstance(outcome, str):
            outcome = Outcome(0, outcome)
        note = f"\nThe command was stopped after {seconds:g} seconds." if outcome.timed_out else ""
        script.with_suffix(".out").write_text(outcome.output + note, encoding="utf-8")
        return f'cat "$0.out"; exit {outcome.code}\n'
