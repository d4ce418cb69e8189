"""Codex as a supervised program, through `codex app-server`."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from acp.exceptions import RequestError

from core.base.engines.common.engine_process import Exited, Frame
from core.base.engines.common.error_text import Complaints
from core.base.engines.common.own_questions import as_our_call
from core.base.engines.common.protocol import (
    Answer,
    BadLogin,
    Cut,
    Draft,
    EngineFailure,
    Prompt,
    Step,
    ToolCall,
    Usage,
    UsageLimit,
    Vanished,
)
from core.base.engines.supervised import json_rpc
from core.base.engines.supervised.codex_launch import prepare_launch, thread_settings
from core.base.engines.supervised.codex_usage import Meter
from core.base.engines.supervised.engine import ProgramSetup
from core.base.engines.supervised.supervision import Stepped

_CANNOT_RESUME = re.compile(r"no rollout|not found|archived|invalid (thread|session)|failed to (load|read)", re.I)
_INCOMPLETE: dict[str, Cut] = {"reason: max_output_tokens": "length", "reason: content_filter": "refusal"}
_STATUSES = {
    "badRequest": 400,
    "contextWindowExceeded": 400,
    "unauthorized": 401,
    "usageLimitExceeded": 402,
    "rateLimitExceeded": 429,
    "serverOverloaded": 503,
    "internalServerError": 500,
}


@asynccontextmanager
async def start(setup: ProgramSetup) -> AsyncIterator["Codex"]:
    launch = prepare_launch(setup)
    codex = Codex(setup, Complaints("Codex", launch.env, "POCKETCREW_CODEX_PATH, if set,"))
    async with json_rpc.started(setup.process_tree, launch, codex.hear, codex.serve) as codex.peer:
        await codex.greet()
        yield codex


class Codex:
    peer: json_rpc.Peer

    def __init__(self, setup: ProgramSetup, complaints: Complaints) -> None:
        self._setup, self._complaints = setup, complaints
        self._supervisor = setup.supervisor
        self._users_servers: list[str] = []
        self.bookmark = self._turn = self._call = self._announced = self._text = self._answer = ""
        self._meter, self._has_plan = Meter(), False
        self._ends: asyncio.Queue[Frame | Exited] = asyncio.Queue()

    async def greet(self) -> None:
        try:
            us = {"name": "pocketcrew", "version": "1"}
            await self.peer.ask("initialize", clientInfo=us, capabilities={"experimentalApi": True})
            await self.peer.tell("initialized")
            self._users_servers = list((await self.peer.ask("config/read"))["config"].get("mcp_servers") or {})
        except (Exited, RequestError) as error:
            raise self._complaints.of_exit(str(error), started=False) from None
        try:
            login = await self.peer.ask("account/read")
        except (Exited, RequestError) as error:
            raise self._failure(error) from None
        self._has_plan = (login["account"] or {}).get("type") == "chatgpt"
        account = self._setup.brief.account
        if login["requiresOpenaiAuth"] and not (login["account"] or account.url or account.key):
            raise BadLogin("Codex is not signed in.")

    async def open(self, bookmark: str) -> None:
        settings = thread_settings(self._setup, self._users_servers)
        self._meter.resume(None)
        try:
            if bookmark:
                opened = await self.peer.ask("thread/resume", threadId=bookmark, excludeTurns=True, **settings)
            else:
                opened = await self.peer.ask("thread/start", environments=[], **settings)
        except (Exited, RequestError) as error:
            if bookmark and _CANNOT_RESUME.search(str(error)):
                raise Vanished from None
            raise self._failure(error) from None
        self.bookmark, path = str(opened["thread"]["id"]), opened["thread"].get("path")
        is_plan = self._has_plan and opened["modelProvider"] == "openai"
        each = Usage(opened["model"], 0, 0, usd=0 if is_plan else None, server=self._setup.brief.account.url)
        self._meter.follow(each, Path(path) if path else None)

    async def prompt(self, prompt: Prompt) -> Answer | None:
        self._answer = self._text = ""
        self._meter.begin_turn()
        effort = self._setup.brief.effort or None
        try:
            # With no environment, Codex has no tool that reads, writes or runs anything.
            await self.peer.ask(
                "turn/start", threadId=self.bookmark, input=_items(prompt), environments=[], effort=effort
            )
            if isinstance(turn := await self._ends.get(), Exited):
                raise turn
        except (Exited, RequestError) as error:
            raise self._failure(error) from None
        if turn["status"] == "failed":
            said, status = _complaint(turn["error"] or {})
            if cut := next((cut for words, cut in _INCOMPLETE.items() if words in said), None):
                self._meter.end_turn()
                return Answer(self._text, cut=cut)
            failure = self._complaints.of_request(said, status)
            if isinstance(failure, UsageLimit):
                failure.resets = self._meter.resets or failure.resets
            raise failure
        if turn["status"] != "completed":
            return None
        self._meter.end_turn()
        return Answer(self._answer)

    async def steer(self, prompt: Prompt) -> bool:
        try:
            await self.peer.ask("turn/steer", threadId=self.bookmark, expectedTurnId=self._turn, input=_items(prompt))
        except (Exited, RequestError):  # the turn has just ended
            return False
        return True

    async def interrupt(self) -> None:
        with suppress(Exited, RequestError):
            await self.peer.ask("turn/interrupt", threadId=self.bookmark, turnId=self._turn)

    async def spent(self, at_call: ToolCall | None = None) -> list[Step]:
        if at_call:  # it comes over HTTP, and may overtake its announcement
            self._call = at_call.id_in_response or self._announced
            await self._meter.catch_up(self._call)
        return self._meter.take()

    def calls_to_come(self) -> int | None:
        return self._meter.calls_after(self._call)

    def hear(self, method: str, news: Frame) -> None:
        self._setup.brief.silence.end()
        match method:
            case "turn/started":
                self._turn = news["turn"]["id"]
            case "item/started":
                self._text = ""
                if news["item"]["type"] == "mcpToolCall":
                    self._announced = news["item"]["id"]
            case "item/agentMessage/delta":
                self._text += news["delta"]
                self._supervisor.note(Draft(self._text))
            case "item/completed" if news["item"]["type"] == "agentMessage":
                self._read_message(news["item"])
            case "thread/tokenUsage/updated" if news["turnId"] == self._turn:
                self._meter.announce(news["tokenUsage"])
                self._supervisor.note(Stepped())
            case "thread/tokenUsage/updated":
                self._meter.resume(news["tokenUsage"])
            case "account/rateLimits/updated":
                self._meter.read_limits(news["rateLimits"])
            case "turn/completed":
                self._ends.put_nowait(news["turn"])
            case json_rpc.EXITED:
                self._ends.put_nowait(Exited(news["reason"]))

    async def serve(self, method: str, request: Frame) -> Frame:
        if method != "item/tool/requestUserInput":
            raise RequestError.method_not_found(method)
        self._announced = request["itemId"]
        result = await self._supervisor.call_tool(as_our_call(request["questions"]))
        return {"answers": {each["id"]: {"answers": [result.text]} for each in request["questions"]}}

    def _read_message(self, item: Frame) -> None:
        if item.get("questions"):  # its other way to ask, which waits for nothing
            self._announced = item["id"]
            self._supervisor.call_unawaited(as_our_call(item["questions"]))
        else:
            self._answer = item["text"]

    def _failure(self, error: Exited | RequestError) -> EngineFailure:
        if isinstance(error, Exited):
            return self._complaints.of_exit(str(error), started=True)
        return self._complaints.of_request(str(error))


def _items(prompt: Prompt) -> list[Frame]:
    return [*({"type": "image", "url": each.as_url} for each in prompt.images), {"type": "text", "text": prompt.text}]


def _complaint(error: Frame) -> tuple[str, int | None]:
    """Its words, and the HTTP status. The kind is a name, or an object with one name that holds the status."""
    kind = error.get("codexErrorInfo")
    if isinstance(kind, dict):
        return error["message"], next((each.get("httpStatusCode") for each in kind.values()), None)
    return error.get("message", ""), _STATUSES.get(str(kind))
