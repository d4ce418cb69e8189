"""Discord on loopback: an API and a gateway that refuse what the service refuses, and the people who use the bot."""

import json
import re
from collections import defaultdict
from http import HTTPStatus

from aiohttp import web

from tests.fakes.chat_server import ChatServer
from tests.fakes.discord_people import People
from tests.fakes.discord_rest import ROUTES
from tests.fakes.discord_rules import Refused

TOKEN = "loopback-only.NotARealBotToken.0000"
_OPEN_TO_ALL = ("callback", "follow_up", "edit_original", "delete_original")
# Refusals that a sound client meets: what people did to a chat, and asking for what is already so.
_NOT_A_MISTAKE = (0, 10003, 10008, 50001, 50007, 50013, 50083, 160004, 160005)


class DiscordServer(People, ChatServer):
    """Assign to `token` to revoke the old one, and to `content_intent` or `servers` to change the application.

    `calls` lists the names in `ROUTES` that were called, and `refused` the requests that a sound client would not make.
    `deferred` has the seconds that each interaction waited for its first answer. A press that is acknowledged with no
    text makes no request after that, so it is in `acknowledged`, with no text, as soon as it is deferred.
    """

    def __init__(self, token=TOKEN, username="crew_test_bot", port=0):
        super().__init__(token, username)
        self.calls = []
        self.refused = []
        self._faults = defaultdict(list)
        self.listen(port)

    def __exit__(self, *_):
        self.disconnect(resumable=False, code=1001)
        super().__exit__()

    def routes(self):
        return [
            web.get("/gateway", self._serve_gateway),
            web.get("/attachments/{id}", self._serve_file),
            web.route("*", "/api/v10{path:.*}", self._serve_api),
        ]

    def messages(self, chat):
        """The bot's messages in just that chat: a channel's are without those in its threads."""
        with self._changed:
            return list(channel.sent.values()) if (channel := self._at(chat)) else []

    def fail_next(self, route, status, retry_after=None, times=1):
        wait = 1 if status == 429 and retry_after is None else retry_after
        code = {400: 50035, 403: 50007}.get(status, 0)
        with self._changed:
            self._faults[route] += [Refused(status, code, HTTPStatus(status).phrase, wait) for _ in range(times)]

    def fail_next_send(self, status, retry_after=None, times=1):
        self.fail_next("send", status, retry_after, times)

    async def _serve_file(self, request):
        if request.query.get("hm") != self._link_key:
            return web.Response(status=404, text="This content is no longer available.")
        return web.Response(body=self._files[request.match_info["id"]])

    async def _serve_api(self, request):
        try:
            body = await _body(request)
        except ConnectionError:  # the client was killed
            return web.Response(status=400)
        with self._changed:
            try:
                answer = self._route(request, body)
            except Refused as refusal:
                return _refusal(refusal)
            finally:
                self._changed.notify_all()
            return web.Response(status=204) if answer is None else _json(answer)

    def _route(self, request, body):
        line = f"{request.method} {request.match_info['path']}"
        name, match = next(((n, m) for path, n in ROUTES.items() if (m := re.fullmatch(path, line))), (None, None))
        if not name:
            self.refused.append((line, "no such route"))
            raise Refused(404, 0, "404: Not Found")
        if name not in _OPEN_TO_ALL and request.headers.get("Authorization") != f"Bot {self.token}":
            raise Refused(401, 0, "401: Unauthorized")
        self.calls.append(name)
        if self._faults[name]:
            raise self._faults[name].pop(0)
        try:
            return getattr(self, f"_do_{name}")(*match.groups(), body)
        except Refused as refusal:
            if refusal.code not in _NOT_A_MISTAKE:
                self.refused.append((name, str(refusal)))
            raise


async def _body(request):
    if request.content_type == "multipart/form-data":
        form = await request.post()
        files = []
        for name, part in form.items():
            if name.startswith("files["):
                with part.file:
                    files.append((part.filename, part.file.read()))
        return json.loads(form["payload_json"]) | {"files": files}
    return await request.json() if request.content_type == "application/json" else dict(request.query)


def _refusal(refusal):
    limited = {"retry_after": refusal.retry_after, "global": False} if refusal.status == 429 else {}
    return _json({"message": str(refusal), "code": refusal.code} | limited, refusal.status)


def _json(value, status=200):
    # The library reads JSON only with this exact type, and takes a 429 with no Via for a ban.
    headers = {"Content-Type": "application/json", "Via": "1.1 google"}
    return web.Response(body=json.dumps(value).encode(), status=status, headers=headers)
