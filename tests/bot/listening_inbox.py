"""An inbox in memory, with a platform that receives into it."""

import asyncio
import json
from contextlib import suppress

from tests.waiting import eventually


class ListeningInbox:
    def __init__(self, platform):
        self.platform = platform
        self.stored = {}
        self.positions = {}
        self.task = None

    async def store(self, updates):
        for update in updates:
            self.stored.setdefault(update.key, json.loads(json.dumps(update.payload, ensure_ascii=False).encode()))
            if update.cursor:
                chat, position = update.cursor
                self.positions[chat] = max(position, self.positions.get(chat, 0))

    async def cursors(self):
        return dict(self.positions)

    async def complete(self, chat, sender, command, typed):
        return []

    async def start(self, server):
        self.task = asyncio.create_task(self.platform.receive(self))
        await asyncio.to_thread(server.wait_until_connected)

    async def stop(self):
        if self.task and self.task.cancel():
            with suppress(asyncio.CancelledError):
                await self.task

    async def heard(self, count=1):
        await eventually(lambda: len(self._updates()) >= count or self.task.done(), f"{count} updates")
        if self.task.done():
            self.task.result()
        return [await self.platform.look_up(update) for update in self._updates()]

    async def texts(self, count):
        return [update.text for update in await self.heard(count)]

    def _updates(self):
        return list(filter(None, map(self.platform.read, self.stored.values())))
