"""The settings that make Codex one of our agents: its own shell, file and web tools are off, and ours are on."""

from typing import Any

from core.base.engines.common.engine_process import Launch, without_git
from core.base.engines.common.own_questions import may_ask
from core.base.engines.common.protocol import Account
from core.base.engines.providers.codex_program import KEY_VARIABLE, codex_environment, require_codex
from core.base.engines.supervised.engine import ProgramSetup

OPENAI = "https://api.openai.com/v1"
_SWITCHED_OFF = (
    *("shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation", "sleep_tool", "hooks"),
    *("apps", "plugins", "tool_suggest", "skill_mcp_dependency_install", "browser_use", "computer_use"),
    *("multi_agent", "multi_agent_v2", "goals", "memories", "unbounded_connection_retries"),
)
_FLAGS = (*(f"features.{name}=false" for name in _SWITCHED_OFF), "analytics.enabled=false", "notify=[]")
_PATIENCE = 14 * 24 * 3600
"""Seconds. The turn and the runner have limits of their own, so a tool should never time out first."""


def prepare_launch(setup: ProgramSetup) -> Launch:
    argv = [str(require_codex(setup.settings)), "app-server", *(f"--config={flag}" for flag in _FLAGS)]
    env = codex_environment(setup.brief.account) | {"TEAM_BEARER": setup.bearer}
    return Launch(argv, without_git(env, setup.process_tree.scratch()), setup.folder)


def thread_settings(setup: ProgramSetup, users_servers: list[str]) -> dict[str, Any]:
    """`users_servers` are the MCP servers in the user's own settings, which are not the agent's."""
    brief = setup.brief
    team = {
        "url": setup.tools_url,
        "bearer_token_env_var": "TEAM_BEARER",
        "required": True,
        "enabled": True,
        "default_tools_approval_mode": "approve",
        "startup_timeout_sec": 60,
        "tool_timeout_sec": _PATIENCE,
        # Called directly. From a script, a slow tool would be polled, at a model request every ten seconds.
        "omit_tools_from": ["deferred", "code_mode"],
    }
    config = {
        "mcp_servers": {name: {"enabled": False} for name in users_servers} | {"team": team},
        "web_search": "disabled",
        "agents.enabled": False,
        "tools.experimental_request_user_input.enabled": may_ask(brief),
        "features.default_mode_request_user_input": may_ask(brief),
        "tool_output_token_limit": 100_000,
        "project_doc_max_bytes": 0,
        "skills.include_instructions": False,
        "include_permissions_instructions": False,
        "include_environment_context": False,
        **({"model_context_window": brief.window} if brief.window else {}),
        **_server_of(brief.account),
    }
    return {
        "model": brief.model or None,
        "modelProvider": config.get("model_provider"),
        "cwd": str(setup.folder),
        "baseInstructions": setup.instructions,
        "approvalPolicy": "never",
        "sandbox": "read-only",
        "config": config,
    }


def _server_of(account: Account) -> dict[str, Any]:
    if not (account.url or account.key):
        return {}
    server = {"name": account.name, "base_url": account.url or OPENAI, "wire_api": "responses"}
    retries = {"request_max_retries": 1, "stream_max_retries": 1}  # ours have a longer backoff
    key = {"env_key": KEY_VARIABLE} if account.key else {}
    return {"model_provider": "pocketcrew", "model_providers.pocketcrew": server | retries | key}
