"""Finds the ways to a model that this machine already has."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from core.base.engines import account_sign_in
from core.base.engines.catalogue import title_of
from core.base.engines.common.protocol import Account, EngineFailure
from core.base.engines.providers import acp_presets, wsl
from core.base.engines.providers.known_providers import PROVIDERS
from core.base.engines.providers.model_server import list_models
from core.base.system.settings import Settings

LOCAL_SERVERS = {each.title: each.url for each in PROVIDERS.values() if each.is_local}


@dataclass(frozen=True)
class Way:
    label: str
    engine: str = "builtin"
    url: str = ""
    key: str = field(default="", repr=False)


async def find_ways(settings: Settings) -> list[Way]:
    logins = asyncio.gather(*(_login(settings, engine) for engine in account_sign_in.TELL_THEIR_LOGIN))
    signed_in, local = await asyncio.gather(logins, asyncio.gather(*map(local_server, LOCAL_SERVERS)))
    keyed = [
        Way(f"{each.title}, with the key in {each.variable}", url=each.url, key=os.environ[each.variable])
        for each in PROVIDERS.values()
        if each.variable and os.environ.get(each.variable)
    ]
    return [*keyed, *filter(None, local), *filter(None, signed_in), *_acp_agents(settings)]


async def local_server(title: str) -> Way | None:
    places = {"this machine": (url := LOCAL_SERVERS[title])}
    if wsl.is_inside():
        places["Windows"] = f"http://{wsl.HOST}:{urlsplit(url).port}/v1"
    for where, url in places.items():
        try:
            count = len(await list_models(Account(url=wsl.resolved(url)), seconds=1))
        except EngineFailure:
            continue
        return Way(f"{title} on {where}, with {count} model{'s' if count != 1 else ''}", url=url)
    return None


def _acp_agents(settings: Settings) -> Iterator[Way]:
    for engine, preset in acp_presets.PRESETS.items():
        with suppress(EngineFailure):
            acp_presets.command_of(settings, engine)
            yield Way(f"{preset.title}, with its own login and model. {preset.caution}".strip(" ."), engine=engine)


async def _login(settings: Settings, engine: str) -> Way | None:
    login = await account_sign_in.login_of(settings, Account(engine, engine))
    return Way(f"{title_of(engine)}, on {login}", engine=engine) if login else None
