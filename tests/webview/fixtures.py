"""The web view, served in the test's own process, and a real Chromium. tests/conftest.py shares these."""

import asyncio
from contextlib import AsyncExitStack, suppress

import httpx
import pytest

from core.base.engines.common.mcp_router import McpRouter
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Runner
from core.base.store.presence_connection import be_present
from core.base.system import web_address
from core.team.workspace import people, web_keys
from core.team.workspace.people import Identity, Person
from webview import server
from webview.access.guard import SESSION_HEADER
from webview.site import Site


class Web:
    _shared_app = None

    def __init__(self, crew):
        self.crew, self.port, self._clients = crew, 0, []
        self.runner = Runner(crew.settings.home, problem="Install bubblewrap.")
        self.base, self.api = f"/w/{crew.workspace}", f"/api/workspaces/{crew.workspace}"

    @property
    def root(self):
        return f"http://127.0.0.1:{self.port}"

    async def start(self):
        """On the same port as before, and with the crew's settings as they are now."""
        self._running, settings = AsyncExitStack(), self.crew.settings
        presence = await self._running.enter_async_context(be_present())
        listener = server.listen("127.0.0.1", self.port)
        self.port = listener.getsockname()[1]
        web_address.note_port(settings, self.port)
        self.site = Site(Machine(settings, self.runner), presence)
        self._serving = asyncio.create_task(server.serve_app(listener, self._app))

    def _app(self):
        """Building the routes takes longer than most tests do, so one app serves them all, with a new state each."""
        from webview import app, routes

        if self.crew.settings.hub:  # its routes hold the site
            return app.create_app(McpRouter(""), self.site)
        Web._shared_app = Web._shared_app or app.create_app(McpRouter(""), self.site)
        Web._shared_app.state = routes.new_state(self.site)
        return Web._shared_app

    async def stop(self):
        self._serving.cancel()
        with suppress(asyncio.CancelledError):
            await self._serving
        await self._running.aclose()

    async def restart(self):
        await self.stop()
        await self.start()

    def stranger(self, **headers):
        plain = {"trust_env": False, "verify": False}  # loading the authorities takes longer than a request
        self._clients.append(httpx.AsyncClient(base_url=self.root, headers=headers, timeout=90, **plain))
        return self._clients[-1]

    async def program(self, person=None):
        return self.stranger(Authorization=f"Bearer {await web_keys.issue(person or self.crew.owner, 'token', 'test')}")

    async def signed_in(self, person=None):
        return await self.entered(await self.link(person))

    async def entered(self, link):
        """As the sign-in page's script does."""
        answer = await self.stranger().post("/sign-in", data={"code": link})
        assert answer.status_code == 200, answer.text
        return self.stranger(**{SESSION_HEADER: answer.json()["session"]})

    async def link(self, person=None):
        return f"{self.root}/sign-in?code={await web_keys.issue(person or self.crew.owner, 'link')}"

    async def admit(self, name, role, workspace=None):
        person = await Person.add(name=name)
        await Identity.add(person=person.id, platform="telegram", account=str(7000 + person.id))
        await people.seat(person, workspace or self.crew.workspace, role)
        return person

    async def close(self):
        for client in self._clients:
            await client.aclose()
        await self.stop()


@pytest.fixture
async def web(crew):
    await (web := Web(crew)).start()
    yield web
    await web.close()


@pytest.fixture
async def browser():
    from tests.webview.browsing import Browser

    async with Browser() as browser:
        yield browser
