"""Lets a signed-in person through to a preview: a one-time ticket, for a pass that is good for that preview alone."""

import asyncio
import importlib
import secrets
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Self

from core.base.system.imports import load_in_turn
from core.base.system.refusal import Refusal
from core.control.actions.delivery.preview_processes import Preview, Previews
from core.team.workspace import people, web_keys
from core.team.workspace.people import Person
from core.team.workspace.web_keys import WebKey
from webview.previews import origins
from webview.site import Site

ENTRANCE = "/.pocketcrew/enter"
TICKET_SECONDS = 60
MOST_PASSES = 500


@dataclass(frozen=True)
class Pass:
    preview: Preview
    key: WebKey
    origin: str
    issued: float

    @property
    def has_own_origin(self) -> bool:
        return self.preview.name in self.origin


class Door:
    def __init__(self, site: Site) -> None:
        self._machine, self._previews = site.machine, Previews(site.machine, site.presence)
        self._tickets: dict[str, Pass] = {}
        self._passes: dict[str, Pass] = {}
        self._port, self._opening, self._open = 0, asyncio.Lock(), AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._previews.close()
        await self._open.aclose()

    async def address(self, key: WebKey, workspace_id: int, ask_id: int, web_origin: str, seconds: float) -> str:
        """Start that card's preview. Its address works once; it is empty if the preview is not ready in that time."""
        pattern = origins.pattern(self._machine, web_origin)
        preview = await self._previews.start(await Person.get(key.person), workspace_id, ask_id)
        port = await self._listen()
        if not await self._previews.wait_for(preview, seconds):
            return ""
        origin = (pattern or f"http://*.localhost:{port}").replace("*", preview.name)
        return f"{origin}{ENTRANCE}?ticket={_kept(self._tickets, Pass(preview, key, origin, time.monotonic()))}"

    def redeem(self, ticket: str) -> tuple[str, Pass] | None:
        found = self._tickets.pop(ticket, None)
        is_fresh = found and time.monotonic() - found.issued < TICKET_SECONDS
        return (_kept(self._passes, found), found) if found and is_fresh else None

    async def admit(self, secret: str) -> Pass | None:
        """A pass ends with the session that got it, and with its holder's place in the workspace."""
        found = self._passes.get(secret)
        if found is None or found.preview.ending.is_set():
            return None
        person = await Person.get(found.key.person)
        is_signed_in = await web_keys.numbered(found.key.id)
        if not (is_signed_in and people.reaches(await people.role_of(person, found.preview.ask.workspace), "member")):
            return None
        found.preview.used = time.monotonic()
        return found

    async def _listen(self) -> int:
        settings = self._machine.settings
        async with self._opening:
            if not self._port:
                # aiohttp is slow to import, and only previews need its server.
                proxy = await asyncio.to_thread(load_in_turn, importlib.import_module, "webview.previews.proxy")
                try:
                    serving = proxy.serving(self, settings.host, settings.preview_port)
                    self._port = await self._open.enter_async_context(serving)
                except OSError:
                    raise Refusal(f"Port {settings.preview_port} is in use: set POCKETCREW_PREVIEW_PORT.") from None
        return self._port


def _kept(among: dict[str, Pass], new: Pass) -> str:
    if len(among) >= MOST_PASSES:
        del among[next(iter(among))]
    among[secret := secrets.token_hex(24)] = new
    return secret
