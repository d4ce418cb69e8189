"""The settings that make opencode one of our agents: its own tools are off, and ours are on."""

import json
import secrets
import socket
from dataclasses import replace
from typing import Any

from core.base.engines.common.engine_process import Launch
from core.base.engines.common.protocol import Brief
from core.base.engines.supervised import acp_agent
from core.base.engines.supervised.engine import ProgramSetup

AGENT = SERVER = "pocketcrew"
PASSWORD = "OPENCODE_SERVER_PASSWORD"
_SWITCHED_OFF = ("AUTOUPDATE", "PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "LSP_DOWNLOAD", "FFF")
_PATIENCE_MS = 14 * 24 * 3600 * 1000
"""The turn and the runner have limits of their own, so a tool should never time out first."""


def prepare_launch(setup: ProgramSetup) -> tuple[Launch, str]:
    """Also the address of the HTTP server that it runs beside the protocol."""
    launch, account = acp_agent.prepare_launch(setup, "opencode"), setup.brief.account
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    unwanted = _SWITCHED_OFF + (("MODELS_FETCH", "DEFAULT_PLUGINS") if account.url else ())  # its list, and its logins
    env = {f"OPENCODE_DISABLE_{feature}": "1" for feature in unwanted} | {
        "OPENCODE_PURE": "1",
        "OPENCODE_CONFIG_CONTENT": json.dumps(_config(setup)),
        "CREW_MODEL_KEY": account.key,
        # That server runs commands for whoever reaches it.
        PASSWORD: secrets.token_urlsafe(32),
    }
    argv = [*launch.argv, "--hostname=127.0.0.1", f"--port={port}"]
    return replace(launch, argv=argv, env=launch.env | env), f"http://127.0.0.1:{port}"


def model_of(brief: Brief) -> str:
    return f"{SERVER}/{brief.model}" if brief.account.url else brief.model


def _config(setup: ProgramSetup) -> dict[str, Any]:
    # By reference, because opencode fills in any {file:...} or {env:...} in the text of its settings.
    (instructions := setup.process_tree.scratch() / "instructions.md").write_text(
        setup.instructions, "utf-8", "replace"
    )
    ours = {f"team_{tool.name}": "allow" for tool in setup.brief.tools}
    return {
        "default_agent": AGENT,
        "agent": {
            # An agent's own rules come after the user's, and the last that matches decides.
            AGENT: {"mode": "primary", "prompt": f"{{file:{instructions}}}", "permission": {"*": "deny"} | ours},
            "title": {"disable": True},
        },
        "experimental": {"mcp_timeout": _PATIENCE_MS, "openTelemetry": False},
        "tool_output": {"max_lines": 500_000, "max_bytes": 2_000_000},
        "share": "disabled",
        **dict.fromkeys(("snapshot", "autoupdate", "lsp", "formatter"), False),
        **_provider(setup.brief),
    }


def _provider(brief: Brief) -> dict[str, Any]:
    account, key = brief.account, {"apiKey": "{env:CREW_MODEL_KEY}"}
    if not account.url:
        return {"provider": {brief.model.partition("/")[0]: {"options": key}}} if account.key else {}
    limits = {"limit": {"context": brief.window, "output": brief.window // 4}} if brief.window else {}
    model = {"modalities": {"input": ["text", "image"], "output": ["text"]}} | limits
    server = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": account.url} | key}
    return {
        "provider": {SERVER: server | {"models": {brief.model: model}}},
        "enabled_providers": [SERVER],
        "model": model_of(brief),
    }
