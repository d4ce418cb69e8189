"""Puts a crew's roles on the real outside programs, each talking to the crew's scripted model."""

import os
from pathlib import Path

from core.base.engines import accounts
from core.base.engines.common.protocol import Account
from core.base.system.settings import with_values
from core.team.agents import agents

MODELS = {"codex": "gpt-6.1-sol", "opencode": "scripted"}
"""Codex offers its tools as it would to that model."""


def find_opencode(monkeypatch):
    """The one that deploy/test installed, with nowhere to fetch its catalogue of models or its plugins' package."""
    installed = sorted(Path(__file__).parents[1].glob(".tools/opencode-*/node_modules/.bin"), reverse=True)
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, installed[:1]), os.environ["PATH"]]))
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("OPENCODE_DISABLE_MODELS_FETCH", "1")


async def put_on(crew, engine, *roles, monkeypatch):
    """The other roles stay on the built-in engine, which starts no process."""
    home, account = crew.settings.home, engine
    if engine == "claude":
        monkeypatch.setenv("ANTHROPIC_BASE_URL", crew.model.root)
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home.with_name("claude")))
        crew.settings = with_values(crew.settings, {"claude_key": crew.model.key})
    elif engine in MODELS:
        find_opencode(monkeypatch)
        folder = accounts.login_folder(home, account := f"my-{engine}")
        accounts.save(
            home, Account(account, engine, url=crew.model.url, key=crew.model.key, folder=folder, model=MODELS[engine])
        )
    for role in roles:
        await (await agents.role_named(crew.workspace, role)).change(account=account)
