"""The logins of outside engines: whether there is one, how one is made, and on which terms."""

from core.base.engines.catalogue import title_of
from core.base.engines.common.engine_process import program_environment
from core.base.engines.common.protocol import Account
from core.base.engines.providers import acp_presets
from core.base.engines.providers.claude_program import claude_environment, claude_login, find_claude
from core.base.engines.providers.codex_program import codex_environment, codex_login, require_codex
from core.base.engines.providers.known_providers import PROVIDERS, provider_of
from core.base.system import optional_packages
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings

TELL_THEIR_LOGIN = ("claude", "codex")
MAKERS = {"claude": "anthropic", "codex": "openai"}
PLAN_TERMS = {
    "claude": "https://www.anthropic.com/legal/consumer-terms",
    "codex": PROVIDERS["openai"].terms,
    "antigravity": "https://antigravity.google/terms",
}
CLAUDE_PLAN = (
    "Anthropic does not let other programs offer a claude.ai login without its approval, which pocketcrew does not "
    "have, so an API key is the sure way: https://code.claude.com/docs/en/agent-sdk/overview"
)
PERSONAL_PLAN = (
    "A personal plan is for one person. What teammates ask of agents on it runs on your plan, which its terms may "
    "forbid: give those agents an account with an API key."
)


def terms_of(account: Account) -> str:
    """An address, or nothing where we know of none."""
    if account.is_login:
        return PLAN_TERMS.get(account.engine, "")
    return PROVIDERS[provider_of(account) if account.url else MAKERS.get(account.engine, "")].terms


def require_program(settings: Settings, engine: str) -> list[str]:
    if engine == "codex":
        return [str(require_codex(settings))]
    if engine != "claude":
        return acp_presets.command_of(settings, engine)[0][:1]
    optional_packages.obtain_claude()
    if (program := find_claude(settings)) is None:
        raise Refusal("Claude Code was not found: set POCKETCREW_CLAUDE_PATH to it.")
    return [str(program)]


def is_installed(settings: Settings, engine: str) -> bool:
    """Unlike `require_program`, it installs nothing."""
    try:
        return bool(find_claude(settings) if engine == "claude" else require_program(settings, engine))
    except Refusal:
        return False


async def login_of(settings: Settings, account: Account) -> str | None:
    """A few words, from one of the programs that `TELL_THEIR_LOGIN`."""
    return await (claude_login if account.engine == "claude" else codex_login)(settings, account)


def command(settings: Settings, account: Account) -> tuple[list[str], dict[str, str]]:
    """The program's own way of signing in, and the environment in which it keeps the login for this account alone."""
    program = require_program(settings, account.engine)
    if account.engine == "claude":
        return [*program, "auth", "login"], claude_environment(settings, account)
    if account.engine == "codex":
        return [*program, "login"], codex_environment(account)
    if account.engine != "opencode":
        where = f" with HOME={account.folder}" if account.folder else ""
        raise Refusal(f"Sign in to {title_of(account.engine)} with its own program{where}, then send /retry.")
    env = program_environment("TERM")
    if account.folder:
        env = {name: value for name, value in env.items() if not name.startswith("XDG_")} | {
            "HOME": str(account.folder)
        }
    return [*program, "auth", "login"], env
