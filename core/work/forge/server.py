"""llama.cpp's server for the Forge's own model. It starts when wanted, and ends when it is idle or we are gone."""

import asyncio
import os
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from core.base.engines.common.protocol import Account, EngineFailure
from core.base.engines.providers import model_server
from core.base.sandbox.process_tree import new_process_tree
from core.base.system.settings import Settings
from core.work.forge.model_download import Installed

WINDOW = 16_384
LOADING_SECONDS = 300


class LocalServer:
    def __init__(self) -> None:
        self._life: asyncio.Task[None] | None = None
        self._account = Account()
        self._process: asyncio.subprocess.Process | None = None
        self._idling: asyncio.TimerHandle | None = None
        self._turn = asyncio.Lock()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process and self._process.returncode is None else None

    @asynccontextmanager
    async def serving(self, settings: Settings, local: Installed) -> AsyncIterator[Account]:
        """One user at a time, since it has one slot."""
        async with self._turn:
            if self._idling:
                self._idling.cancel()
            try:
                if not self._life or self._life.done() or self._life.cancelling() or self._account.model != local.name:
                    await self.aclose()
                    self._account = _new_account(local)
                    self._life = asyncio.create_task(self._live(settings.home, local))
                await self._until_loaded(self._life, settings.home)
                yield self._account
            finally:
                if self._life:
                    self._idling = asyncio.get_running_loop().call_later(settings.forge_idle_seconds, self._life.cancel)

    async def aclose(self) -> None:
        if self._life:
            self._life.cancel()
            await asyncio.wait([self._life])

    async def _live(self, home: Path, local: Installed) -> None:
        """The key keeps other users of this machine, and web pages, away from it."""
        port = self._account.url.removesuffix("/v1").rpartition(":")[2]
        argv = [str(local.program), "--model", str(local.weights), "--alias", local.name, "--host", "127.0.0.1"]
        argv += ["--port", port, "--ctx-size", str(WINDOW), "--parallel", "1", "--offline", "--no-warmup"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("POCKETCREW_")}
        env["LLAMA_API_KEY"] = self._account.key
        (home / "forge").mkdir(exist_ok=True)
        with (home / "forge/server.log").open("wb") as log:
            async with new_process_tree(home, contained=True) as process_tree:
                self._process = await process_tree.spawn(
                    argv, env, stdin=asyncio.subprocess.DEVNULL, stdout=log, stderr=log
                )
                await self._process.wait()

    async def _until_loaded(self, life: asyncio.Task[None], home: Path) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(LOADING_SECONDS):
                while not life.done():
                    with suppress(EngineFailure):
                        await model_server.ask(self._account, f"{self._account.url}/health")
                        return
                    await asyncio.wait([life], timeout=0.2)
        await self.aclose()
        raise EngineFailure(f"llama-server did not start: {home / 'forge/server.log'} says why.", passing=False)


def _new_account(local: Installed) -> Account:
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{free.getsockname()[1]}/v1"
    return Account("forge", "builtin", "llamacpp", url, secrets.token_urlsafe(), model=local.name, window=WINDOW)
