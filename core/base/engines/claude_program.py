"""Where the `claude` program is, what it may know of our environment, and whether it is signed in."""

import asyncio
import importlib.util
import json
import os
import re
import shutil
import sys
from pathlib import Path

from core.base.system.environment import base_environment
from core.base.system.leash import leashed
from core.base.system.settings import Settings

_ACCOUNT = re.compile(
    r"HOME|PATH|TMPDIR|XDG_CONFIG_HOME|CLAUDE_CONFIG_DIR|ANTHROPIC_\w+|(?i:(https?|all)_proxy)"
    r"|CLAUDE_CODE_(OAUTH_TOKEN|CLIENT_(CERT|KEY|KEY_PASSPHRASE)|MAX_OUTPUT_TOKENS|DISABLE_EXPERIMENTAL_BETAS)"
    r"|CLAUDE_CODE_(USE_(BEDROCK|VERTEX|FOUNDRY)|SKIP_(BEDROCK|VERTEX|FOUNDRY)_AUTH)"
)
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ("AWS_",),
    "CLAUDE_CODE_USE_VERTEX": ("GOOGLE_", "GCLOUD_", "CLOUD_ML_", "VERTEX_"),
    "CLAUDE_CODE_USE_FOUNDRY": ("AZURE_",),
}
_QUIET = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_AUTOUPDATER",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
)


def find_claude(settings: Settings) -> Path | None:
    """The program that `claude_path` names; else the one that the SDK brings; else the one on PATH."""
    if settings.claude_path:
        found = shutil.which(Path(settings.claude_path).expanduser())
    else:
        sdk = importlib.util.find_spec("claude_agent_sdk")
        bundled = shutil.which(Path(sdk.origin).parent / "_bundled/claude") if sdk and sdk.origin else None
        found = bundled or shutil.which("claude")
    return Path(found).absolute() if found else None


def claude_environment(settings: Settings) -> dict[str, str]:
    cloud = tuple(prefix for switch, prefixes in _CLOUDS.items() if os.environ.get(switch) for prefix in prefixes)
    env = {name: value for name, value in os.environ.items() if _ACCOUNT.fullmatch(name) or name.startswith(cloud)}
    if settings.claude_key:
        env.pop("ANTHROPIC_AUTH_TOKEN", None)
        env.pop("CLAUDE_CODE_OAUTH_TOKEN", None)
        env["ANTHROPIC_API_KEY"] = settings.claude_key.get_secret_value()
    # A relative entry would find programs in the agent's clone.
    env["PATH"] = os.pathsep.join(entry for entry in os.get_exec_path() if entry.startswith("/"))
    return base_environment() | env | dict.fromkeys(_QUIET, "1")


async def claude_login(settings: Settings) -> str | None:
    """A few words on how Claude Code is signed in, or None. No model is called, so a key is not tried."""
    status = await _auth_status(settings)
    if not status.get("loggedIn"):
        return None
    if status.get("apiProvider", "firstParty") != "firstParty":
        return f"your {str(status['apiProvider']).title()} account"
    if status.get("apiKeySource") or status.get("authMethod") == "api_key":
        return "an API key"
    plan = status.get("subscriptionType")
    return f"your Claude {str(plan).title()} login" if plan else "your Claude login"


async def _auth_status(settings: Settings) -> dict[str, object]:
    if (program := find_claude(settings)) is None:
        return {}
    argv = [str(program), "--setting-sources=", "auth", "status", "--json"]
    quiet, pipe = asyncio.subprocess.DEVNULL, asyncio.subprocess.PIPE
    try:
        async with leashed(settings.home) as leash, asyncio.timeout(30):
            env = claude_environment(settings)
            process = await leash.spawn(argv, env, cwd="/", stdin=quiet, stdout=pipe, stderr=quiet)
            status = json.loads((await process.communicate())[0])
    except (TimeoutError, ValueError):
        return {}
    return status if isinstance(status, dict) else {}


def has_own_sandbox(settings: Settings) -> bool:
    """Whether commands run in Claude Code's sandbox, the runner having none."""
    return sys.platform == "darwin" and settings.permissions != "trust"
