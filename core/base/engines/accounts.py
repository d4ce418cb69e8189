"""The accounts of this machine. Each is a private folder in the state folder, so no key is in the database."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from core.base.engines.catalogue import default_model
from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.protocol import Account
from core.base.engines.providers import wsl
from core.base.engines.providers.known_providers import PROVIDERS
from core.base.system import atomic_files
from core.base.system.logs import keep_out
from core.base.system.refusal import Refusal
from core.base.system.settings import ENGINES, Settings, load_settings, revealed

NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
RESERVED = ("default", "none", "list", "low", "medium", "high")
"""Words that /model reads in another sense."""
WINDOWS, MOST_AT_ONCE = (2048, 100_000_000), 256
_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:(?P<port>[0-9]{1,5}))?(/[\w./~-]{0,500})?")
_KEY = re.compile(r"[!-~]{0,8000}")
_FILE = TypeAdapter(Account)


def find(settings: Settings, name: str) -> Account | None:
    account = as_kept(settings, name)
    return account and replace(account, url=wsl.resolved(account.url))


def as_kept(settings: Settings, name: str) -> Account | None:
    if not NAME.fullmatch(name):
        return None
    stored = _read(settings.home, name)
    return _of_engine(settings, stored or Account(name, name)) if name in ENGINES else stored


def named(settings: Settings, name: str) -> Account:
    if account := find(settings, name.strip().lower()):
        return account
    known = ", ".join([*added(settings.home), *ENGINES])
    raise Refusal(f"There is no account {name[:40]}: there are {known}. `pocketcrew account add` adds one.")


def valid_choice(settings: Settings | None, name: str) -> str:
    """Empty for "default"."""
    if name.strip().lower() in ("", "default"):
        return ""
    return named(settings or load_settings(), name).name


def added(home: Path) -> list[str]:
    return sorted({path.parent.name for path in home.glob("accounts/*/account.json")} - set(ENGINES))


def default(settings: Settings) -> Account:
    return named(settings, settings.account or settings.engine)


def valid(account: Account) -> Account:
    if not NAME.fullmatch(account.name) or account.name in RESERVED:
        raise Refusal(
            f"{account.name[:60]!r} cannot be an account's name: use up to 40 small letters, digits and dashes, "
            f"and none of {', '.join(RESERVED)}."
        )
    if account.engine not in ENGINES or account.provider not in PROVIDERS:
        raise Refusal(
            f"An account's engine is one of {', '.join(ENGINES)}, "
            f"and its provider one of {', '.join(filter(None, PROVIDERS))}."
        )
    address = _ADDRESS.fullmatch(account.url)
    if (
        account.name not in ENGINES
        and (account.url or not capabilities_of(account.engine).runs_a_program)
        and not (address and int(address["port"] or 0) < 2**16)
    ):
        raise Refusal("That is not a server's address: write it like http://127.0.0.1:8080/v1, and give any key apart.")
    if not _KEY.fullmatch(account.key):
        raise Refusal("That is not a key: one has no spaces and no unusual characters.")
    if account.window and not WINDOWS[0] <= account.window <= WINDOWS[1]:
        raise Refusal(f"A window has {WINDOWS[0]:,} to {WINDOWS[1]:,} tokens; 0 is what the server says.")
    if not 0 <= account.at_once <= MOST_AT_ONCE:
        raise Refusal(f"A server gets 1 to {MOST_AT_ONCE} requests at once; 0 is one if it is local, else any number.")
    return account


def login_folder(home: Path, name: str) -> Path:
    (folder := _private_folder(home, name) / "login").mkdir(mode=0o700, exist_ok=True)
    return folder


def save(home: Path, account: Account) -> None:
    """Of an engine's own account, only what the settings do not say."""
    kept = replace(account, url="", key="", model="") if account.name in ENGINES else account
    path = _private_folder(home, account.name) / "account.json"
    atomic_files.write(path, _FILE.dump_json(kept, indent=2), atomic_files.PRIVATE)


def remove(home: Path, name: str) -> None:
    shutil.rmtree(home / "accounts" / name)


def how_to_sign_in(account: Account) -> str:
    if account.name == "builtin":
        return "Give a working one in `pocketcrew setup` or POCKETCREW_MODEL_KEY, and start pocketcrew again."
    if account.name == "claude" and account.key:
        return "Give a working key in `pocketcrew setup` or POCKETCREW_CLAUDE_KEY, and start pocketcrew again."
    return f"On pocketcrew's machine, run `pocketcrew account login {account.name}`."


def _of_engine(settings: Settings, account: Account) -> Account:
    key = {"builtin": settings.model_key, "claude": settings.claude_key}.get(account.engine)
    url = "" if capabilities_of(account.engine).runs_a_program else settings.model_url
    return replace(account, url=url, key=revealed(key), model=default_model(settings, account.engine))


def _read(home: Path, name: str) -> Account | None:
    path = home / "accounts" / name / "account.json"
    try:
        account = _FILE.validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        raise Refusal(f"{path} cannot be read: mend it, or delete it and add the account again.") from None
    if account.engine not in ENGINES or account.provider not in PROVIDERS:
        raise Refusal(f"{path} names an engine or a provider that this version does not have.")
    keep_out(account.key)
    # The state folder may move. `eval` links to the login, which a Mac's keychain knows by its real path.
    return replace(account, name=name, folder=account.folder and path.with_name("login").resolve())


def _private_folder(home: Path, name: str) -> Path:
    (folder := home / "accounts" / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
