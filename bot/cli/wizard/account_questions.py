"""The steps of `account add`."""

import os
import subprocess
import sys
from dataclasses import replace

import click

from bot.cli.common.session import Session
from bot.cli.wizard.model_questions import choose_name, pick, secret, show_terms, with_a_larger_window
from core.base.engines import account_discovery, account_sign_in, accounts
from core.base.engines.catalogue import title_of
from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.protocol import Account
from core.base.engines.providers.known_providers import PROVIDERS
from core.base.system.refusal import Refusal

WITH_A_LOGIN = ("claude", "codex", "opencode")
DESKTOP = (
    "TERM",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "BROWSER",
    "DBUS_SESSION_BUS_ADDRESS",
    "WSL_DISTRO_NAME",
    "WSL_INTEROP",
)


async def walk_through(session: Session, draft: Account, *, has_key: bool) -> Account:
    accounts.valid(Account(draft.name, "claude"))
    if is_guided := not (draft.engine or draft.provider or draft.url):
        _require_a_person(session, "--engine, --provider or --url")
        draft, has_key = _choose_kind(draft, has_key=has_key)
    draft = replace(draft, engine=draft.engine or "builtin")
    provider = PROVIDERS[draft.provider]
    if draft.provider or not capabilities_of(draft.engine).runs_a_program:
        draft = replace(draft, url=(draft.url or await _address(session, draft, is_guided=is_guided)).rstrip("/"))
    accounts.valid(draft)
    show_terms(replace(draft, key="to come" if has_key else ""))
    if has_key or provider.variable:
        draft = replace(draft, key=secret("Its key"))
    elif is_guided and draft.url:
        draft = replace(draft, key=secret("Its key (Enter if it needs none)", default=""))
    if accounts.valid(draft).url and not draft.model:
        _require_a_person(session, "--model")
        draft = replace(draft, model=await choose_name(draft))
        draft = replace(draft, model=await with_a_larger_window(draft))
    return draft


def sign_in(session: Session, account: Account) -> None:
    """The program talks to the person itself."""
    argv, env = account_sign_in.command(session.settings, account)
    if sys.stdin.isatty():
        desktop = {name: os.environ[name] for name in DESKTOP if name in os.environ}
        subprocess.run(argv, env=env | desktop, cwd="/", stdout=sys.stderr if session.as_json else None, check=False)


def _choose_kind(draft: Account, *, has_key: bool) -> tuple[Account, bool]:
    kinds = {f"{title_of(engine)}, with a login": (engine, "", has_key) for engine in WITH_A_LOGIN}
    kinds |= {f"{title_of(engine)}, with an API key": (engine, "", True) for engine in account_sign_in.MAKERS}
    kinds |= {f"{each.title}, on the built-in engine": ("builtin", name, has_key) for name, each in PROVIDERS.items()}
    engine, provider, has_key = list(kinds.values())[pick(list(kinds))]
    return replace(draft, engine=engine, provider=provider), has_key


async def _address(session: Session, draft: Account, *, is_guided: bool) -> str:
    provider = PROVIDERS[draft.provider]
    found = await account_discovery.local_server(provider.title) if provider.is_local else None
    usual = found.url if found else provider.url
    if provider.variable or (usual and not is_guided):
        return usual
    _require_a_person(session, "--url")
    return str(click.prompt("Its address, ending in /v1", default=usual or None)).strip()


def _require_a_person(session: Session, options: str) -> None:
    if session.as_json:
        raise Refusal(f"With --json nothing is asked: give {options}.")
