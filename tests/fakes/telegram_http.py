"""The Bot API's HTTP side: /bot<token>/<method>, with parameters as a query, a form, JSON or multipart."""

import json
import re
import sys
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote

from tests.fakes.telegram_rules import Refused, bad


@dataclass
class Upload:
    name: str
    content: bytes


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, fake, port):
        super().__init__(("127.0.0.1", port), _Handler)
        self.fake = fake

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a killed client is no fault
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # the head and the body leave in one packet

    def log_message(self, *_):
        pass

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionError
        path, _, query = self.path.partition("?")
        try:
            if match := re.fullmatch(r"/file/bot([^/]+)/(.+)", unquote(path)):
                self.reply(200, "application/octet-stream", self.server.fake.serve_file(*match.groups()))
                return
            if not (match := re.fullmatch(r"/bot([^/]+)/(\w+)", unquote(path))):
                raise Refused(404, "Not Found")
            parameters = _read_form(query.encode()) | _read_body(self.headers.get("Content-Type", ""), body)
            self.answer(200, {"ok": True, "result": self.server.fake.handle(*match.groups(), parameters)})
        except Refused as refusal:
            if refusal.mistake:
                self.server.fake.refused.append(refusal.description)
            extra = {"parameters": refusal.parameters} if refusal.parameters else {}
            error = {"ok": False, "error_code": refusal.status, "description": refusal.description}
            self.answer(refusal.status, error | extra)

    do_GET = do_POST

    def answer(self, status, body):
        self.reply(status, "application/json", json.dumps(body).encode())

    def reply(self, status, content_type, data):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _read_body(content_type, body):
    if content_type.startswith("multipart/form-data"):
        return _read_multipart(content_type.partition("boundary=")[2].strip('"'), body)
    if not content_type.startswith("application/json"):
        return _read_form(body)
    try:
        return dict(json.loads(body or "{}"))
    except (ValueError, TypeError):
        raise bad("can't parse JSON object") from None


def _read_form(body):
    return dict(parse_qsl(body.decode(errors="surrogateescape"), keep_blank_values=True, errors="surrogateescape"))


def _read_multipart(boundary, body):
    parameters = {}
    for part in (b"\r\n" + body).split(f"\r\n--{boundary}".encode())[1:-1]:
        head, _, content = part.partition(b"\r\n\r\n")
        fields = dict(re.findall(r'(\w+)="([^"]*)"', head.decode()))
        parameters[fields["name"]] = Upload(fields["filename"], content) if "filename" in fields else content.decode()
    return parameters
