"""The real `claude` program between a scripted model and a stand-in host."""

import asyncio
import os
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from unittest import mock

import psutil
import pytest

from core.base.engines.claude.engine import ClaudeEngine
from core.base.engines.common.mcp_router import McpRouter
from core.base.engines.common.protocol import Answer, Brief, Park, Prompt, Step, ToolResult, ToolSpec, Verdict
from core.base.sandbox.process_tree import MARK
from core.base.sandbox.runner import Command, Runner
from core.base.sandbox.views import Views
from core.base.system.settings import Settings
from tests.fakes.model import ModelServer
from webview.server import listen, serve

KEY = "sk-ant-scripted-key"
SEND_MAIL = ToolSpec("send_mail", "Send mail.", {"type": "object", "properties": {"body": {"type": "string"}}})


@dataclass
class StandInTurn:
    mail: list = field(default_factory=list)
    verdicts: dict = field(default_factory=dict)
    log: list = field(default_factory=list)

    async def read_mail(self):
        self.log.append("mail")
        return Prompt(self.mail.pop(0) if self.mail else "")

    async def last_words(self):
        return None

    async def pass_gate(self):
        self.log.append("gate")

    async def call_tool(self, call):
        self.log.append(call.name)
        return ToolResult(f"Sent {call.arguments['body']}")

    async def permit(self, command):
        self.log.append(command)
        verdict = self.verdicts.get(command, Verdict("allow"))
        if verdict is None:
            raise Park
        return verdict


class Bench:
    def __init__(self, state, model, runner, mcp_router):
        self.state, self.model, self.runner, self.mcp_router = state, model, runner, mcp_router
        self.clone, self.other = state / "clone", state / "other"
        for folder in (self.clone, self.other):
            folder.mkdir(exist_ok=True)
        self.current = StandInTurn()
        self.memory = []
        self.usage = []

    def play(self, *replies):
        """The model gives these replies in order, and then says "done"."""
        waiting = list(replies)
        self.model.script = lambda request: waiting.pop(0) if waiting else "done"

    @property
    def results(self):
        return self.model.requests[-1].texts("result")

    async def turn(self, *mail, builds=True, instructions="Be brief.", **settings):
        """Run a turn, and return its last event."""
        self.current.mail += mail
        writable = (self.clone,) if builds else ()
        views = Views(self.clone, self.state / "home", (self.other,) if builds else (self.other, self.clone), writable)
        engine = ClaudeEngine(Settings(home=self.state, **settings), self.mcp_router)
        self.current.run_command = lambda command, seconds, background: self.runner.run(
            Command(command, views, seconds=seconds)
        )
        async with aclosing(
            engine.run(Brief(instructions, "", [SEND_MAIL], views, self.memory, self.current))
        ) as events:
            async for event in events:
                if isinstance(step := event.step if isinstance(event, Answer) else event, Step):
                    self.store(step)
        return event

    def store(self, step):
        self.memory = [*([] if step.fresh else self.memory), *step.remember]
        if step.usage:
            self.usage.append(step.usage)
            self.current.log.append("usage")


def scratch_environment(folder):
    (folder / "user").mkdir(exist_ok=True)
    return {"PATH": os.environ["PATH"], "HOME": str(folder / "user"), "ANTHROPIC_API_KEY": KEY}


@asynccontextmanager
async def open_bench(folder):
    """Call this with `os.environ` replaced by a scratch environment."""
    listener = listen("127.0.0.1", 0)
    mcp_router = McpRouter(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp")
    serving = asyncio.create_task(serve(listener, mcp_router))
    try:
        with ModelServer(key=KEY) as model:
            os.environ["ANTHROPIC_BASE_URL"] = model.root
            yield Bench(folder / "state", model, await Runner.start(folder / "state"), mcp_router)
    finally:
        serving.cancel()
        with suppress(asyncio.CancelledError):
            await serving


@pytest.fixture
async def bench(tmp_path):
    with mock.patch.dict(os.environ, scratch_environment(tmp_path), clear=True):
        async with open_bench(tmp_path) as bench:
            yield bench


def processes_of(state):
    """The live processes that were started on a leash of this state folder."""
    listed = psutil.process_iter(["environ"])
    return [process for process in listed if (process.info["environ"] or {}).get(MARK, "").startswith(f"{state}/")]
