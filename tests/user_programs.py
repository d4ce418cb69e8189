"""The real Claude Code and Codex as the user runs them at the desk, against a scripted model of their own."""

import os
import subprocess

from core.base.engines.providers.claude_program import find_claude
from core.base.engines.providers.codex_program import find_codex
from core.base.system.settings import Settings
from tests.engines import MODELS
from tests.waiting import PATIENCE

CODEX_SETTINGS = """model = "{model}"
model_provider = "scripted"
features = {{ plugins = false, apps = false }}
analytics.enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "{url}"
env_key = "ANTHROPIC_API_KEY"
wire_api = "responses"
"""


class UserPrograms:
    def __init__(self, folder, model):
        self.folder, self.model = folder, model
        self.places = {"CLAUDE_CONFIG_DIR": str(folder / "claude"), "CODEX_HOME": str(folder / "codex")}
        (folder / "claude").mkdir(parents=True, exist_ok=True)
        (folder / "codex").mkdir()
        (folder / "codex/config.toml").write_text(CODEX_SETTINGS.format(model=MODELS["codex"], url=model.url))

    def claude(self, cwd, *arguments):
        return self._run(cwd, find_claude(Settings(home=self.folder)), "--print", *arguments)

    def codex(self, cwd, *arguments):
        return self._run(
            cwd, find_codex(Settings(home=self.folder)), "exec", "--sandbox=danger-full-access", *arguments
        )

    def transcripts(self):
        found = (*self.folder.glob("claude/projects/*/*.jsonl"), *self.folder.glob("codex/sessions/**/*.jsonl"))
        return {path: path.read_bytes() for path in found}

    def _run(self, cwd, *command):
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), **self.places}
        env |= {"ANTHROPIC_BASE_URL": self.model.root, "ANTHROPIC_API_KEY": self.model.key}
        env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(command, cwd=cwd, env=env, timeout=PATIENCE, **streams)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
