"""A scripted model on loopback. One script serves every wire format."""

import base64
import io
import json
import threading
from dataclasses import dataclass, field
from enum import Enum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import PIL.Image

from tests.fakes.threaded import ServedInAThread

PAUSE = ": pause\n\n"


@dataclass
class Thought:
    text: str


@dataclass
class Call:
    name: str
    arguments: dict | str


class Stop(Enum):
    """As the last of a list of replies, it ends the response otherwise than by the model's choice.

    A call just before it is sent with its arguments cut short, as a service sends what it has when it must stop.
    """

    LENGTH = "The output limit is reached."
    FILTER = "The provider's filter stops it."
    REFUSAL = "The model declines, and the text before it is what it says of that."
    CLOSED = "The HTTP response ends in good order, with none of the stream's closing events."


def stop_of(replies):
    return replies[-1] if replies and isinstance(replies[-1], Stop) else None


def arguments_of(call, replies):
    whole = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    return whole[:-5] if stop_of(replies) and replies[-2] is call else whole


@dataclass
class Entry:
    """One piece of a conversation: `role` is "user", "assistant", "call" or "result"."""

    role: str
    text: str
    name: str = ""


@dataclass
class Request:
    system: str
    entries: list[Entry]
    tools: list[str]
    body: dict = field(repr=False)
    images: list = field(default_factory=list)
    tokens: int | None = 100
    """The size that the answer reports, which a script may set. With None it reports no usage."""

    @property
    def last(self):
        return self.entries[-1]

    def texts(self, role, name=None):
        return [entry.text for entry in self.entries if entry.role == role and name in (None, entry.name)]


@dataclass
class Raw:
    """As a script's reply, it is sent as it is, for what a server does that its wire format does not allow."""

    text: str
    content_type: str = "text/event-stream"
    status: int = 200


class Failure(Exception):
    """Raised by a script to answer with an HTTP error."""

    def __init__(self, status, message, **details):
        super().__init__(message)
        self.status, self.details = status, details


def decode_image(data, media_type):
    """Refuses what providers refuse."""
    image = PIL.Image.open(io.BytesIO(base64.b64decode(data)))
    if len(data) > 5 * 2**20 or max(image.size) > 8000 or image.get_format_mimetype() != media_type:
        raise Failure(400, "The image is too large, or not of the type that was declared")
    return image


class ModelServer(ServedInAThread):
    """`script(request)` returns the final text, a `Call` or a list of them. It may block.

    The list may also hold a `Thought`, and a `threading.Event` at which the stream stalls until it is set.
    """

    def __init__(self, script=lambda request: "ok", key=None, port=0):
        from tests.fakes import anthropic_wire, openai_wire, responses_wire

        self.script = script
        self.key = key
        self.requests = []
        self.refused = []
        self.reports_usage = True
        self.headers = {}
        self.wires = {
            "/v1/chat/completions": openai_wire,
            "/v1/messages": anthropic_wire,
            "/v1/responses": responses_wire,
        }
        self.pages = {"GET /v1/models": lambda body: {"object": "list", "data": [{"id": "scripted"}]}}
        self.http = _Server(("127.0.0.1", port), _Handler)
        self.http.fake = self
        self.root = f"http://127.0.0.1:{self.http.server_port}"
        self.url = f"{self.root}/v1"


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        import sys

        if not isinstance(sys.exception(), ConnectionError):  # a killed client is no fault
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.page(None)

    def page(self, raw):
        if not (page := self.server.fake.pages.get(f"{self.command} {self.path.partition('?')[0]}")):
            self.fail(404, "Not found")
        elif self.is_authorised():
            try:
                self.answer(200, "application/json", json.dumps(page(raw and json.loads(raw))))
            except Failure as failure:
                self.fail(failure.status, str(failure))

    def do_POST(self):
        fake = self.server.fake
        length = int(self.headers.get("Content-Length", 0))
        raw = self.rfile.read(length)
        wire = fake.wires.get(self.path.partition("?")[0])
        if len(raw) < length:
            raise ConnectionError
        if wire is None:
            return self.page(raw)
        if not self.is_authorised():
            return None
        try:
            request = wire.read(json.loads(raw))
        except Failure as failure:
            fake.refused.append(str(failure))
            return self.fail(failure.status, str(failure))
        request.tokens = request.tokens if fake.reports_usage else None
        fake.requests.append(request)
        try:
            reply = fake.script(request)
        except Failure as failure:
            return self.fail(failure.status, str(failure), **failure.details)
        if isinstance(reply, Raw):
            return self.answer(reply.status, reply.content_type, reply.text)
        replies = reply if isinstance(reply, list) else [reply]
        stalls = [each for each in replies if isinstance(each, threading.Event)]
        return self.answer(200, *wire.write(request, replies), stalls)

    def is_authorised(self):
        given = self.headers.get("x-api-key") or self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.server.fake.key in (None, given):
            return True
        self.fail(401, f"Incorrect API key provided: {given}")
        return False

    def fail(self, status, message, **details):
        kind = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}.get(status)
        error = {"type": "error", "error": {"type": kind or "api_error", "message": message} | details}
        self.answer(status, "application/json", json.dumps(error))

    def answer(self, status, content_type, text, stalls=()):
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        for name, value in self.server.fake.headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        for stall in stalls:
            head, pause, data = data.partition(PAUSE.encode())
            self.wfile.write(head + pause)
            stall.wait()
        self.wfile.write(data)
