"""Tries an account without calling a model."""

import asyncio
import os
from dataclasses import dataclass, replace

from core.base.engines import account_sign_in, accounts
from core.base.engines.catalogue import title_of
from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.protocol import Account, BadLogin
from core.base.engines.providers import acp_presets, context_window
from core.base.engines.providers.known_providers import PROVIDERS
from core.base.engines.providers.model_server import NO_MODEL, ask, list_models, shown_address
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings

MOST_MODELS_NAMED = 8


@dataclass(frozen=True)
class Finding:
    text: str
    warning: str = ""


async def check(settings: Settings, account: Account) -> Finding:
    """Raises a `Refusal` that says how to mend it, if it cannot work."""
    if capabilities_of(account.engine).runs_a_program:
        await asyncio.to_thread(account_sign_in.require_program, settings, account.engine)
    try:
        return await (check_server(account) if account.url else _check_program(settings, account))
    except BadLogin as refused:
        raise BadLogin(f"{refused} {accounts.how_to_sign_in(account)}") from None


async def check_server(account: Account) -> Finding:
    if not account.model:
        raise Refusal(NO_MODEL if account.name == "builtin" else "It has no model: give one with --model.")
    models = await list_models(account)
    if not {account.model, f"{account.model}:latest", f"models/{account.model}"} & set(models):
        listed = ", ".join(models[:MOST_MODELS_NAMED]) or "none"
        return Finding("", f"The server answers, but does not list {account.model}. It has: {listed}.")
    served = await context_window.examine(account)
    if served.provider == "openrouter":  # which lists its models to anyone
        await ask(account, f"{account.url}/key")
    where = (
        f" on {PROVIDERS[served.provider].title}" if served.provider else ""
    ) + f", at {shown_address(account.url)}"
    window = f", with a window of {served.window:,} tokens" if served.window else ""
    return Finding(f"{account.model}{where}{window}.", context_window.warning(account, served))


def at_its_maker(account: Account) -> Account | None:
    """Where an outside engine that has a key and no address sends it."""
    if account.url or not account.key or not (maker := account_sign_in.MAKERS.get(account.engine)):
        return None
    own_root = os.environ.get("ANTHROPIC_BASE_URL") if account.name == "claude" else None
    return replace(account, provider=maker, url=f"{own_root.rstrip('/')}/v1" if own_root else PROVIDERS[maker].url)


async def _check_program(settings: Settings, account: Account) -> Finding:
    title = title_of(account.engine)
    if maker := at_its_maker(account):
        await list_models(maker)
        return Finding(f"{title}, on an API key.")
    if account.engine not in account_sign_in.TELL_THEIR_LOGIN:
        caution = acp_presets.PRESETS[account.engine].caution
        return Finding(f"{title} is installed. Whether it is signed in shows at its first turn.", caution)
    if not (login := await account_sign_in.login_of(settings, account)):
        raise BadLogin(f"{title} is not signed in.")
    return Finding(f"{title}, on {login}.")
