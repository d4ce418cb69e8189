"""One workspace with one app, its conversations, and the events that go out over Socket Mode."""

import asyncio
import itertools
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from bot.slack import manifest
from tests.fakes.slack_rules import check_manifest, inline_elements

APP_ID, BOT_ID, BOT_USER, TEAM_ID = "A0CREW", "B0CREW", "U0CREW", "T0SHOP"
_KINDS = {"C": "channels", "D": "im"}
_stamps = threading.Lock()
_last_stamp = 0
_numbers = itertools.count(1)


def new_ts(at=None):
    """Rising over all servers, so that a second one repeats none that a database has seen."""
    global _last_stamp
    with _stamps:
        _last_stamp = max(_last_stamp + 1, time.time_ns() // 1000)
        stamp = int(at) * 10**6 + _last_stamp % 10**6 if at else _last_stamp
    return f"{stamp // 10**6}.{stamp % 10**6:06}"


def new_id(letter):
    return f"{letter}{next(_numbers):08}"


def account(user):
    """The other platforms' ids are numbers. Slack's start with a letter."""
    return f"U{user}" if isinstance(user, int) else user


@dataclass(frozen=True)
class Sent:
    """One of the bot's messages at one moment. `text` is what a reader sees above any buttons and small print."""

    id: str
    chat: str
    blocks: list = field(repr=False)
    notification: str = field(repr=False)
    previews: bool = field(repr=False)
    may_ping: bool = field(repr=False)
    at: float = field(repr=False)
    file_name: str = ""
    file: bytes = field(default=b"", repr=False)
    silent = False

    @property
    def text(self):
        parts = [part for block in self.blocks if block["type"] == "rich_text" for part in block["elements"]]
        return "\n".join("".join(each.get("text") or each["url"] for each in part["elements"]) for part in parts)

    @property
    def links(self):
        return [each["url"] for each in inline_elements(self.blocks) if each["type"] == "link"]

    @property
    def small_print(self):
        return " ".join(each["text"] for each in self.elements("context"))

    @property
    def buttons(self):
        return [button["text"]["text"] for button in self.elements("actions")]

    @property
    def is_voice(self):
        return self.file.startswith(b"OggS")

    def elements(self, kind):
        return [each for block in self.blocks if block["type"] == kind for each in block["elements"]]


@dataclass
class Conversation:
    id: str
    address: str
    has_bot: bool = True
    is_closed: bool = False
    history: dict = field(default_factory=dict)
    sent: dict = field(default_factory=dict)

    @property
    def kind(self):
        return _KINDS[self.id[0]]

    def address_of(self, message):
        thread = message.get("thread_ts", message["ts"])
        return self.address if thread == message["ts"] or self.kind == "im" else f"{self.address}/{thread}"


class World:
    """The app is installed from the manifest that `setup` shows, and gets only what that asks for."""

    def __init__(self, token, app_token, username):
        self.token, self.app_token, self.username = token, app_token, username
        self.manifest = json.loads(manifest.as_json())
        check_manifest(self.manifest)
        self.scopes = self.manifest["oauth_config"]["scopes"]["bot"]
        self.app_id = APP_ID
        """That of the app token's app."""
        self.url = ""
        self.connections = 0
        self.delivered = []
        self.unacknowledged = {}
        """Envelopes that went out. Events among them go out again on the next connection."""
        self._changed = threading.Condition()
        self._conversations, self._files, self._names = {}, {}, {BOT_USER: username}
        self._tickets, self._lines, self._loop = set(), [], None

    @property
    def connected(self):
        with self._changed:
            return bool(self._lines)

    def disconnect(self, reason=None):
        """With a reason, Slack says so first. What happens until the bot is back is not delivered."""
        with self._changed:
            for line in self._lines:
                self._put(line, *([{"type": "disconnect", "reason": reason}] if reason else []), None)
            self._lines = []

    def redeliver(self, envelope):
        with self._changed:
            self._deliver(envelope | {"retry_attempt": envelope["retry_attempt"] + 1, "retry_reason": "timeout"})

    def _at(self, chat):
        address = account(chat).partition("/")[0]
        found = next((each for each in self._conversations.values() if each.address == address), None)
        return found or self._add_conversation("D", address)

    def _add_conversation(self, letter, address=None):
        made = Conversation(number := new_id(letter), address or f"#{number}")
        self._conversations[number] = made
        return made

    def _add_message(self, conversation, thread=None, at=None, **fields):
        message = {"type": "message", "ts": new_ts(at), "team": TEAM_ID} | fields
        if first := conversation.history.get(thread):
            message |= {"thread_ts": thread, "parent_user_id": first.get("user")}
            first |= {
                "thread_ts": thread,
                "latest_reply": message["ts"],
                "reply_count": first.get("reply_count", 0) + 1,
            }
        conversation.history[message["ts"]] = message
        self._announce_message(conversation, message)
        return message

    def _change_message(self, conversation, message, **fields):
        before = dict(message)
        message |= fields
        change = {"type": "message", "subtype": "message_changed", "hidden": True, "ts": new_ts()}
        self._announce_message(conversation, change | {"message": message, "previous_message": before})

    def _add_file(self, name, content, **fields):
        is_image = name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".webp"))
        file = {"id": new_id("F"), "name": name, "size": len(content), "is_external": False, "shares": {}}
        file |= {"mimetype": "image/png" if is_image else "application/octet-stream"}
        file |= {"url_private_download": f"{self.url}/files-pri/{file['id']}"} | fields
        self._files[file["id"]] = file, content
        return file

    def _announce_message(self, conversation, message):
        where = {"channel": conversation.id, "channel_type": conversation.kind.removesuffix("s")}
        self._announce(conversation, f"message.{conversation.kind}", message | where | {"event_ts": message["ts"]})

    def _announce(self, conversation, subscription, event):
        if conversation.has_bot and subscription in self.manifest["settings"]["event_subscriptions"]["bot_events"]:
            wrapper = {"type": "event_callback", "token": "verification", "team_id": TEAM_ID, "api_app_id": APP_ID}
            payload = wrapper | {"event": event, "event_id": new_id("Ev"), "event_time": int(time.time())}
            self._deliver({"type": "events_api", "payload": payload, "retry_attempt": 0, "retry_reason": ""})

    def _deliver(self, envelope):
        """To one of the app's connections."""
        if self._lines:
            envelope = json.loads(json.dumps(envelope)) | {"envelope_id": new_id("envelope-")}
            self.delivered.append(envelope)
            self.unacknowledged[envelope["envelope_id"]] = envelope
            self._put(self._lines[-1], envelope)

    def _put(self, line, *items):
        for item in items:
            self._loop.call_soon_threadsafe(line.put_nowait, item)

    async def _serve_socket(self, request):
        if request.query.get("ticket") not in self._tickets:
            return web.Response(status=401)
        self._tickets.remove(request.query["ticket"])
        socket, line = web.WebSocketResponse(timeout=1), asyncio.Queue()
        await socket.prepare(request)
        writing = asyncio.create_task(_write(socket, line))
        self._greet(line)
        try:
            async for frame in socket:
                with self._changed:
                    answer = json.loads(frame.data) if frame.type == WSMsgType.TEXT else {}
                    self.unacknowledged.pop(answer.get("envelope_id"), None)
        finally:
            writing.cancel()
            with self._changed:
                self._lines = [each for each in self._lines if each is not line]
        return socket

    def _greet(self, line):
        with self._changed:
            self.connections += 1
            self._lines.append(line)
            hello = {"type": "hello", "num_connections": len(self._lines), "connection_info": {"app_id": self.app_id}}
            self._put(line, hello)
            waiting, self.unacknowledged = self.unacknowledged, {}
            for envelope in waiting.values():
                if envelope["type"] == "events_api":
                    self.redeliver(envelope)
            self._changed.notify_all()


async def _write(socket, line):
    with suppress(ConnectionError):
        while item := await line.get():
            await socket.send_json(item)
        await socket.close()
