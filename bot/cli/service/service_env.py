"""What the service gets of the installing shell's environment. It is kept in private files, and never in the unit."""

import json
import os
import re
from pathlib import Path

from core.base.engines.common.engine_process import program_environment
from core.base.engines.providers.acp_presets import PRESETS
from core.base.engines.providers.claude_program import claude_environment
from core.base.engines.providers.codex_program import codex_environment
from core.base.sandbox.package_indexes import index_variables
from core.base.sandbox.toolchains import toolchain_variables
from core.base.store.locks import open_private
from core.base.system.refusal import Refusal
from core.base.system.settings import PREFIX, Settings, save_settings

# What git, GitHub, the model hub, a GPU and the package managers read, besides what engines and commands are given.
_FURTHER = re.compile(
    r"(GH|GITHUB|HF|CUDA|GGML|LLAMA|UV|PIP|PG)_?[A-Z_]+|GIT_(SSH|SSL|CONFIG_(GLOBAL|SYSTEM)|ASKPASS)\w*"
    r"|SSH_AUTH_SOCK|GNUPGHOME|(DY)?LD_LIBRARY_PATH|SHELL"
)
_OF_A_LOGIN = ("SSH_AUTH_SOCK", "TMPDIR", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")
"""These change from one login to the next, so the service manager's own come first."""

RESERVED_BYTES = 2 * 2**30
TURN_BYTES = 3 * 2**29
MOST_TURNS = 8


def keep(settings: Settings) -> list[str]:
    """Returns the settings that moved to config.toml, where `setup` can still change them."""
    given = {name.upper(): value for name, value in os.environ.items() if value}
    values = {name: given[key] for name in Settings.model_fields if (key := PREFIX + name.upper()) in given}
    values.pop("home", None)
    if values:
        save_settings(settings.home, {name: _anchored(name, value) for name, value in values.items()})
    with open_private(_file(settings.home), "w") as file:
        file.write(json.dumps(_wanted(settings), indent=2).encode())
    return sorted(values)


def forget(home: Path) -> None:
    _file(home).unlink(missing_ok=True)


def for_service(settings: Settings) -> dict[str, str]:
    try:
        kept = dict(json.loads(_file(settings.home).read_bytes()))
    except (OSError, ValueError, TypeError):
        raise Refusal(f"{_file(settings.home)} cannot be read: run `pocketcrew service install` again.") from None
    own = {name: os.environ[name] for name in _OF_A_LOGIN if name in os.environ}
    return dict(os.environ) | kept | own | {f"{PREFIX}TURNS_AT_ONCE": str(turns_at_once(settings))}


def turns_at_once(settings: Settings) -> int:
    """The setting if it is set, else as many as fit this machine's memory."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return settings.turns_at_once if "turns_at_once" in settings.model_fields_set else turns_that_fit(memory)


def turns_that_fit(memory_bytes: int) -> int:
    """Each has an engine and a build. The rest is for the system, Postgres, search and speech."""
    return max(1, min(round((memory_bytes - RESERVED_BYTES) / TURN_BYTES), MOST_TURNS))


def _wanted(settings: Settings) -> dict[str, str]:
    presets = program_environment("|".join(preset.variables for preset in PRESETS.values()))
    read = claude_environment(settings) | codex_environment() | presets | toolchain_variables() | index_variables()
    found = {name: value for name, value in os.environ.items() if name in read or _FURTHER.fullmatch(name)}
    return found | {"PATH": os.pathsep.join(_lasting(entry) for entry in os.get_exec_path() if entry.startswith("/"))}


def _lasting(entry: str) -> str:
    """fnm gives each shell a link of its own, which goes with the login."""
    return os.path.realpath(entry) if "fnm_multishells" in entry else entry


def _anchored(name: str, value: str) -> str:
    """The service does not start in this folder."""
    is_path = name in ("whisper_model", "embedding_model") or (name.endswith("_path") and "/" in value)
    return str(Path(value).absolute()) if is_path and Path(value).exists() else value


def _file(home: Path) -> Path:
    return home / "service-environment.json"
