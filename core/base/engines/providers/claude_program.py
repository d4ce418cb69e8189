"""Where the `claude` program is, what it may know of our environment, and whether it is signed in."""

import json
import os
import re
from pathlib import Path

from core.base.engines.common.engine_process import brought_by, locate, output_of
from core.base.engines.common.protocol import Account
from core.base.engines.providers import claude_settings
from core.base.sandbox.environment import base_environment
from core.base.system.settings import Settings

_ACCOUNT = re.compile(
    r"HOME|PATH|TMPDIR|XDG_CONFIG_HOME|CLAUDE_CONFIG_DIR|ANTHROPIC_\w+|(?i:(https?|all)_proxy)"
    r"|CLAUDE_CODE_(OAUTH_TOKEN|CLIENT_(CERT|KEY|KEY_PASSPHRASE)|MAX_OUTPUT_TOKENS|DISABLE_EXPERIMENTAL_BETAS)"
    r"|CLAUDE_CODE_(USE_(BEDROCK|VERTEX|FOUNDRY)|SKIP_(BEDROCK|VERTEX|FOUNDRY)_AUTH)"
)
_PLACES = ("HOME", "PATH", "TMPDIR", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR")
_OWN_LOGIN = re.compile(r"ANTHROPIC_|CLAUDE_CODE_(OAUTH_TOKEN|USE_)")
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
        return locate(settings.claude_path)
    return brought_by("claude_agent_sdk", "_bundled/claude") or locate("claude")


def claude_environment(settings: Settings, account: Account | None = None) -> dict[str, str]:
    in_settings = {} if settings.claude_key else claude_settings.variables(os.environ)
    known = {**os.environ, **{name: value for name, value in in_settings.items() if name not in _PLACES}}
    cloud = tuple(prefix for switch, prefixes in _CLOUDS.items() if known.get(switch) for prefix in prefixes)
    env = {name: value for name, value in known.items() if _ACCOUNT.fullmatch(name) or name.startswith(cloud)}
    if settings.claude_key:
        env.pop("ANTHROPIC_AUTH_TOKEN", None)
        env.pop("CLAUDE_CODE_OAUTH_TOKEN", None)
        env["ANTHROPIC_API_KEY"] = settings.claude_key.get_secret_value()
    if account and account.folder:
        env = {name: value for name, value in env.items() if not _OWN_LOGIN.match(name)} | _signed_in_as(account)
    # A relative entry would find programs in the agent's clone.
    env["PATH"] = os.pathsep.join(entry for entry in os.get_exec_path() if entry.startswith("/"))
    return base_environment() | env | dict.fromkeys(_QUIET, "1")


def sign_in_commands(settings: Settings, account: Account | None) -> dict[str, str]:
    """For Claude Code's `--settings`. They belong to the user's usual login, and not to a key or a further account."""
    return {} if settings.claude_key or (account and account.folder) else claude_settings.commands(os.environ)


def _signed_in_as(account: Account) -> dict[str, str]:
    env = {"CLAUDE_CONFIG_DIR": str(account.folder)}
    if account.url:  # such a server has none of Anthropic's models, and Claude Code does not start without a key
        models = {f"ANTHROPIC_DEFAULT_{size}_MODEL": account.model for size in ("HAIKU", "SONNET", "OPUS")}
        server = {"ANTHROPIC_BASE_URL": account.url.removesuffix("/v1"), "ANTHROPIC_AUTH_TOKEN": account.key or "none"}
        return env | models | server
    return env | ({"ANTHROPIC_API_KEY": account.key} if account.key else {})


async def claude_login(settings: Settings, account: Account | None = None) -> str | None:
    """A few words on how Claude Code is signed in, or None. No model is called, so a key is not tried."""
    status = await _auth_status(settings, account)
    if not status.get("loggedIn"):
        return None
    if status.get("apiProvider", "firstParty") != "firstParty":
        return f"your {str(status['apiProvider']).title()} account"
    if status.get("apiKeySource") or status.get("authMethod") == "api_key":
        return "an API key"
    plan = status.get("subscriptionType")
    return f"your Claude {str(plan).title()} login" if plan else "your Claude login"


async def _auth_status(settings: Settings, account: Account | None) -> dict[str, object]:
    if (program := find_claude(settings)) is None:
        return {}
    sources = "user" if sign_in_commands(settings, account) else ""
    argv = [str(program), f"--setting-sources={sources}", "auth", "status", "--json"]
    try:
        status = json.loads(await output_of(settings.home, argv, claude_environment(settings, account)))
    except ValueError:
        return {}
    return status if isinstance(status, dict) else {}
