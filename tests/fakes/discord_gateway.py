"""The gateway: sessions that can be resumed, and nothing replayed to a new one."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from tests.fakes.discord_world import APPLICATION_ID, DM, GUILD_ID, World, snowflake

GUILD_MESSAGES, DIRECT_MESSAGES, MESSAGE_CONTENT = 1 << 9, 1 << 12, 1 << 15
MEMBERS_AND_PRESENCES = 1 << 1 | 1 << 8


@dataclass
class Session:
    intents: int
    line: asyncio.Queue | None
    """What is to go to its socket: payloads, or a code to close with."""
    id: str = field(default_factory=snowflake)
    events: list = field(default_factory=list)


class Gateway(World):
    def __init__(self, token, username):
        super().__init__(token, username)
        self.logins = 0
        self.resumes = 0
        self._loop = None
        self._sessions = {}

    @property
    def connected(self):
        with self._changed:
            return any(session.line for session in self._sessions.values())

    def disconnect(self, resumable=True, code=4000):
        with self._changed:
            for session in self._sessions.values():
                self._put(session.line, code)
                session.line = None
            self._sessions = self._sessions if resumable else {}

    @property
    def _gateway_url(self):
        return self.url.replace("http", "ws", 1) + "/gateway"

    def _announce(self, name, message):
        channel = self._channels[message["channel_id"]]
        for session in self._sessions.values():
            if session.intents & (DIRECT_MESSAGES if channel.type == DM else GUILD_MESSAGES) and not channel.is_hidden:
                seen = self._as_bot_sees(message, session.intents & MESSAGE_CONTENT)
                self._dispatch(session, name, seen | channel.guild)

    def _dispatch(self, session, name, data):
        session.events.append(json.dumps({"op": 0, "t": name, "s": len(session.events) + 1, "d": data}))
        self._put(session.line, session.events[-1])

    def _put(self, line, item):
        if line:
            self._loop.call_soon_threadsafe(line.put_nowait, item)

    async def _serve_gateway(self, request):
        socket, line = web.WebSocketResponse(timeout=1), asyncio.Queue()
        await socket.prepare(request)
        line.put_nowait(json.dumps({"op": 10, "d": {"heartbeat_interval": 41250}}))
        writing = asyncio.create_task(_write(socket, line))
        try:
            async for frame in socket:
                with self._changed:
                    self._hear(json.loads(frame.data) if frame.type == WSMsgType.TEXT else {}, line)
                    self._changed.notify_all()
        finally:
            writing.cancel()
            with self._changed:
                for session in self._sessions.values():
                    session.line = None if session.line is line else session.line
        return socket

    def _hear(self, payload, line):
        operation, data = payload.get("op"), payload.get("d")
        if operation == 1:
            self._put(line, json.dumps({"op": 11}))
        elif operation not in (2, 6):
            self._put(line, 4001)
        elif data["token"] != self.token:
            self._put(line, 4004)
        else:
            (self._identify if operation == 2 else self._resume)(data, line)

    def _identify(self, data, line):
        self.logins += 1
        if data["intents"] & (MEMBERS_AND_PRESENCES | (0 if self.content_intent else MESSAGE_CONTENT)):
            self._put(line, 4014)
            return
        session = Session(data["intents"], line)
        self._sessions = {each.id: each for each in (*self._sessions.values(), session) if each.line}
        ready = {"v": 10, "user": self.me, "session_id": session.id, "resume_gateway_url": self._gateway_url}
        guilds = [{"id": GUILD_ID, "unavailable": True}]
        self._dispatch(session, "READY", ready | {"guilds": guilds, "application": {"id": APPLICATION_ID}})

    def _resume(self, data, line):
        if not (session := self._sessions.get(data["session_id"])):
            self._put(line, json.dumps({"op": 9, "d": False}))
            return
        self.resumes += 1
        session.line = line
        for event in session.events[data["seq"] :]:
            self._put(line, event)
        self._dispatch(session, "RESUMED", {})


async def _write(socket, line):
    with suppress(ConnectionError):
        while isinstance(item := await line.get(), str):
            await socket.send_str(item)
        await socket.close(code=item)
