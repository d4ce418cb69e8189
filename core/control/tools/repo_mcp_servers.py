"""The MCP servers of a repository's .mcp.json, once an owner has allowed them. They reach what its commands do."""

import asyncio
import logging
import re
import shlex
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from urllib.parse import urlsplit

from pydantic import TypeAdapter

from core.base.engines.common.engine_process import LONGEST_LINE
from core.base.engines.common.mcp_client import Address, Connection
from core.base.engines.common.protocol import ToolSpec
from core.base.sandbox import hosts
from core.base.sandbox.hosts import AllowList, Obstacle
from core.base.sandbox.proxy_connections import Barred, Route
from core.base.sandbox.runner import Command, Running
from core.base.sandbox.socket_bridge import Ports
from core.base.system.network import is_loopback
from core.base.system.refusal import Refusal
from core.control.tools.tool import TurnContext
from core.team.permissions import host_asks
from core.team.workspace.sources import Source
from core.work.checkouts import checkout_hosts
from core.work.repositories import folders, repo_hooks
from core.work.repositories.repo_hooks import Server

log = logging.getLogger(__name__)

LISTED = TypeAdapter(dict[str, list[ToolSpec]])


class RepositoryServer:
    def __init__(self, context: TurnContext, source: Source, name: str, server: Server) -> None:
        self._context, self._source, self._name = context, source, name
        self._running: Running | None = None
        self._asked_about: set[str] = set()
        if (url := self._filled(server.url)).startswith(("http://", "https://")):
            self._address = Address((url,), {key: self._filled(value) for key, value in server.headers.items()})
        else:
            words = tuple(map(self._filled, [server.command, *server.args]))
            self._address = Address(words, {key: self._filled(value) for key, value in server.env.items()})
        self.connection = Connection(context.machine.settings.home, self._address, self._start)

    async def catch_up(self) -> None:
        """Before a call. Its program may have a state, as a browser has, so only a newly allowed host restarts it."""
        if running := self._running:
            allowed = await self._allowed()
            if allowed.allowed == running.proxy.allow_list.allowed:
                running.proxy.allow_list = allowed
            else:
                await self._stop()

    async def what_hindered(self) -> str:
        """For the agent: the limit that ended its program, and the further hosts that it was refused."""
        if not (running := self._running):
            return ""
        notes = []
        if await running.guard.verdict_now():
            await self._stop()
            notes.append(f"The server was ended: {running.guard.verdict}.")
        if refused := {host: why for host, why in running.proxy.refused.items() if host not in self._asked_about}:
            self._asked_about |= set(refused)
            notes.append(await self._ask(refused))
        return "\n".join(notes)

    async def may_connect(self) -> bool:
        """An owner has seen its address on the card. One that is not public must be allowed as for any command."""
        if not self._address.is_web:
            return True
        url = urlsplit(self._address.words[0])
        host, port = hosts.valid_rule(url.geturl()), url.port or 443
        allowed = await self._allowed()
        is_opened = is_loopback(url.geturl()) and port in self._source.environment.ports
        is_trusted = self._context.machine.is_trusted
        if is_opened or is_trusted or allowed.denies(host) or allowed.access_to(host) == "full":
            return not allowed.denies(host)
        try:
            with suppress(OSError):  # a name with no address here may have one at the user's proxy
                await Route(url.hostname or "", port, "public").addresses()
        except Barred:
            await self._ask({host: "host"})
            return False
        return True

    async def _ask(self, refused: dict[str, Obstacle]) -> str:
        what = f"The MCP server {self._name}"
        return await host_asks.ask_about(self._context.lease, self._source, await self._allowed(), refused, what)

    async def _allowed(self) -> AllowList:
        return await checkout_hosts.for_agent(
            self._context.machine.settings.home, self._context.lease.agent, self._source
        )

    async def _stop(self) -> None:
        self._running = None
        await self.connection.aclose()

    @asynccontextmanager
    async def _start(self) -> AsyncIterator[asyncio.subprocess.Process]:
        """On the target branch's files, which no builder can change. Its calls may write to its home, though."""
        context, home = self._context, self._context.machine.settings.home
        views = folders.views(home, context.sources, own=self._source)
        own_folder = (
            folders.workspace_of(home, context.issue)
            if context.issue
            else home / "homes" / f"{context.lease.agent.id}-own"
        )
        command = Command(
            f"exec {shlex.join(self._address.words)}",
            replace(views, home=own_folder / "servers-home"),
            hosts=await self._allowed(),
            ports=Ports(self._source.environment.ports),
            env=self._address.secrets,
            installs=True,
        )
        pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        starting = context.machine.runner.started(command, stdin=pipe, stdout=pipe, stderr=nowhere, limit=LONGEST_LINE)
        async with starting as self._running:
            yield self._running.process

    def _filled(self, text: str) -> str:
        """From the source's variables, and never from our own environment."""
        variables = self._source.environment.variables
        return re.sub(r"\$\{(\w+)(?::-([^}]*))?}", lambda at: variables.get(at[1], at[2] or ""), text)


async def of(context: TurnContext) -> list[tuple[str, RepositoryServer, list[ToolSpec]]]:
    """Each is started to list its tools until that has once worked, and after that only when one is called."""
    source = context.source
    if not source or not (allowed := repo_hooks.approved(context.machine.settings.home, source).servers):
        return []
    found, listed = [], LISTED.validate_json(source.extras_tools or "{}")
    for name, given in allowed.items():
        server = RepositoryServer(context, source, name, given)
        try:
            if not await server.may_connect():
                continue
            if name not in listed:
                async with aclosing(server.connection):
                    listed[name] = await server.connection.tools()
                await source.change(extras_tools=LISTED.dump_json(listed).decode())
            found.append((f"repo_{name}", server, listed[name]))
        except (Refusal, ValueError) as refusal:
            log.warning("%s of %s: %s", name, source.name, refusal)
            await server.what_hindered()
    return found
