"""Slack on loopback: a Web API and Socket Mode that refuse what the service refuses, and the people who use the app."""

import math
import time
from collections import defaultdict

from aiohttp import web

from tests.fakes.chat_server import ChatServer
from tests.fakes.slack_people import People
from tests.fakes.slack_rules import HISTORY, METHODS, POSTS_IN_A_BURST, Refused, check_arguments, require
from tests.fakes.slack_world import account

TOKEN, APP_TOKEN = "xoxb-loopback-only", "xapp-loopback-only"
# Refusals that a sound client meets: what people did to a chat, and asking for what is already so.
_NOT_A_MISTAKE = (
    "channel_not_found",
    "not_in_channel",
    "is_archived",
    "message_not_found",
    "thread_not_found",
    "file_not_found",
    "already_reacted",
)


class SlackServer(People, ChatServer):
    """Assign to `token` or `app_token` to revoke the old one, and to `scopes` to change what the app may do.

    `calls` lists the methods that were called, and `refused` the requests that a sound client would not make, among
    them any message that would ping somebody or show a preview, and with `enforces_rates` any call over its tier.
    """

    def __init__(self, token=TOKEN, app_token=APP_TOKEN, username="crew_test_bot", port=0):
        super().__init__(token, app_token, username)
        self.calls, self.enforces_rates = [], False
        self._faults, self._times = defaultdict(list), defaultdict(list)
        self.listen(port)

    def __exit__(self, *_):
        self.disconnect()
        super().__exit__()

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._serve_api),
            web.get("/link/", self._serve_socket),
            web.get("/files-pri/{id}", self._serve_file),
            web.post("/upload/v1/{id}", self._serve_upload),
            web.post("/actions/{id}", self._serve_response_url),
        ]

    def messages(self, chat):
        """The bot's messages in just that chat: a channel's are without those in its threads."""
        with self._changed:
            return [each for each in self._at(chat).sent.values() if each.chat == account(chat)]

    def fail_next(self, method, status, retry_after=None, times=1):
        """400 and 403 stand for errors that Slack gives with HTTP 200."""
        error = {400: "invalid_blocks", 403: "restricted_action", 429: "ratelimited"}.get(status, "")
        wait = 1 if status == 429 and retry_after is None else retry_after
        with self._changed:
            self._faults[method] += [Refused(error, "", 200 if status in (400, 403) else status, wait)] * times

    def fail_next_send(self, status, retry_after=None, times=1):
        self.fail_next("chat.postMessage", status, retry_after, times)

    def stop_failing(self):
        with self._changed:
            self._faults.clear()

    async def _serve_api(self, request):
        method, is_json = request.match_info["method"], request.content_type == "application/json"
        try:
            body = await request.json() if is_json else dict(await request.post())
        except ConnectionError:  # the client was killed
            return web.Response(status=400)
        is_read = not is_json or method not in METHODS or METHODS[method].takes_json
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        with self._changed:
            try:
                answer = self._call(method, token, dict(request.query) | (body if is_read else {}))
            except Refused as refusal:
                return _refusal(refusal)
            finally:
                self._changed.notify_all()
            return web.json_response({"ok": True} | answer, headers={"x-oauth-scopes": ",".join(self.scopes)})

    def _call(self, method, token, arguments):
        require(token, "not_authed")
        require(token in (self.token, self.app_token), "invalid_auth")
        require((token == self.app_token) == (method == "apps.connections.open"), "not_allowed_token_type")
        self.calls.append(method)
        if self._faults[method]:
            raise self._faults[method].pop(0)
        try:
            require(method in METHODS, "unknown_method")
            require(METHODS[method].scope in ("", HISTORY, *self.scopes), "missing_scope")
            check_arguments(method, arguments)
            self._count(method, METHODS[method].a_minute, 60)
            if method == "chat.postMessage":
                self._count(arguments["channel"], *POSTS_IN_A_BURST)
            return getattr(self, f"_{method.replace('.', '_')}")(arguments)
        except Refused as refusal:
            if refusal.error not in _NOT_A_MISTAKE:
                self.refused.append((method, str(refusal)))
            raise

    def _count(self, bucket, most, seconds):
        recent = self._times[bucket] = [each for each in self._times[bucket] if each > time.monotonic() - seconds]
        if self.enforces_rates and len(recent) >= most:
            raise Refused("ratelimited", bucket, 429, math.ceil(recent[0] + seconds - time.monotonic()))
        recent.append(time.monotonic())

    async def _serve_file(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.token}" or "files:read" not in self.scopes:
            return web.Response(status=302, headers={"Location": "/sign-in"})
        return web.Response(body=self._files[request.match_info["id"]][1])

    async def _serve_upload(self, request):
        content = self._uploads[request.match_info["id"]]["content"] = await request.read()
        return web.Response(text=f"OK - {len(content)}")

    async def _serve_response_url(self, request):
        given = await request.json()
        with self._changed:
            if given.get("response_type") != "ephemeral" or given.get("replace_original") is not False:
                self.refused.append(("response_url", "it would show to all, or take the place of the card"))
            self._whisper(self._interactions[request.match_info["id"]], given)
        return web.Response(text="ok")


def _refusal(refusal):
    if not refusal.error:
        return web.Response(status=refusal.status, text="<html>Server error</html>", content_type="text/html")
    headers = {"Retry-After": str(refusal.retry_after)} if refusal.retry_after else {}
    return web.json_response({"ok": False, "error": refusal.error}, status=refusal.status, headers=headers)
