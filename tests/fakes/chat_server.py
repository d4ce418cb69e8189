"""What the loopback Discord and Slack share: aiohttp in a thread, and waiting for what the bot does."""

import asyncio
import socket
import threading

from aiohttp import web

from tests.waiting import PATIENCE


class ChatServer:
    """For a fake with `routes`, `messages`, `connected`, `refused`, and a condition `_changed`."""

    def listen(self, port):
        self._socket = socket.create_server(("127.0.0.1", port))
        self.port = self._socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        started = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(started)), daemon=True)
        self._thread.start()
        assert started.wait(PATIENCE)
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(PATIENCE)

    def wait_for(self, chat, wanted, seconds=PATIENCE):
        """The first message that holds the text `wanted`, or for which `wanted(message)` is true. It blocks."""
        matches = wanted if callable(wanted) else lambda message: wanted in message.text
        with self._changed:
            found = self._changed.wait_for(lambda: next(filter(matches, self.messages(chat)), None), seconds)
            arrived = "" if found else "".join(f"\n  {m.text!r} {m.buttons}" for m in self.messages(chat))
        assert found, f"Gave up waiting for {wanted!r}. Arrived:{arrived or ' nothing'}\nRefused: {self.refused}"
        return found

    def wait_until_connected(self, seconds=PATIENCE):
        """It blocks until the bot gets events."""
        with self._changed:
            assert self._changed.wait_for(lambda: self.connected, seconds), "The bot never connected"

    async def _serve(self, started):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        app = web.Application(client_max_size=64 * 1024 * 1024)
        app.add_routes(self.routes())
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        started.set()
        await self._stop.wait()
        await runner.cleanup()
