"""Where the `codex` program is, what it may know of our environment, and whether it is signed in."""

from pathlib import Path

from core.base.engines.common.engine_process import brought_by, locate, output_of, program_environment
from core.base.engines.common.protocol import Account, EngineFailure
from core.base.system.settings import Settings

KEY_VARIABLE = "CREW_MODEL_KEY"
NO_CODEX = "Codex was not found: install `codex`, or pocketcrew's `codex` extra, or set POCKETCREW_CODEX_PATH."


def find_codex(settings: Settings) -> Path | None:
    """The program that `codex_path` names; else the one that the extra brings; else the one on PATH."""
    if settings.codex_path:
        return locate(settings.codex_path)
    return brought_by("codex_cli_bin", "bin/codex") or locate("codex")


def require_codex(settings: Settings) -> Path:
    if program := find_codex(settings):
        return program
    raise EngineFailure(NO_CODEX, passing=False)


def codex_environment(account: Account | None = None) -> dict[str, str]:
    if not (account and account.folder):
        return program_environment(r"CODEX_(HOME|CA_CERTIFICATE)|\w+_API_KEY|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR")
    key = {KEY_VARIABLE: account.key} if account.key else {}
    return program_environment("CODEX_CA_CERTIFICATE") | {"CODEX_HOME": str(account.folder)} | key


async def codex_login(settings: Settings, account: Account | None = None) -> str | None:
    """A few words on how Codex is signed in, or None. No model is called, so a key is not tried."""
    if (program := find_codex(settings)) is None:
        return None
    said = await output_of(
        settings.home, [str(program), "login", "status"], codex_environment(account), complaints_too=True
    )
    if "Logged in" not in said:
        return None
    return "your ChatGPT login" if "ChatGPT" in said else "an API key"
