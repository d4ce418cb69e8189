"""The command with which a person goes on with an agent's conversation in the engine's own program."""

import json
import zlib
from pathlib import Path
from shlex import quote

from core.base.engines.common.protocol import Account
from core.base.engines.providers.claude_program import find_claude
from core.base.engines.providers.codex_program import find_codex
from core.base.system.settings import Settings


def command(settings: Settings, account: Account, memory: list[str], folder: Path) -> str:
    """Empty if the engine has none. It works on a copy, so the agent can go on later, and it names no key."""
    if not memory:
        return ""
    match account.engine:
        case "claude":
            claude = _program("CLAUDE_CONFIG_DIR", account, find_claude(settings) or "claude")
            line = f"{claude} --resume {quote(memory[-1])} --fork-session"
        case "codex":
            codex = _program("CODEX_HOME", account, find_codex(settings) or "codex")
            line = f"{codex} fork --cd . {quote(_bookmark(memory))}"
        case "opencode":
            line = _copied_here(_program("HOME", account, "opencode"), json.loads(_bookmark(memory))[0], folder)
        case _:
            return ""
    return f"cd {quote(str(folder))} && {line}"


def _program(login_variable: str, account: Account, path: Path | str) -> str:
    return (f"{login_variable}={quote(str(account.folder))} " if account.folder else "") + quote(str(path))


def _copied_here(opencode: str, session: str, folder: Path) -> str:
    """A session and its forks stay in the folder where it began. One that is imported, under new ids, does not."""
    mark = f"{zlib.crc32(bytes(folder)):x}"
    return (
        f'copy=$(mktemp) && {opencode} export {quote(session)} > "$copy" && '
        f"""sed -i.old -E 's/"((ses|msg|prt)_[A-Za-z0-9]+)"/"\\1{mark}"/g' "$copy" && """
        f'{opencode} import "$copy" && rm "$copy" "$copy.old" && {opencode} --session {quote(session + mark)}'
    )


def _bookmark(memory: list[str]) -> str:
    return str(json.loads(memory[-1])["bookmark"])
