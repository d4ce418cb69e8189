"""One small real request, made when a person sets a model up, to show that it answers and takes tools."""

import asyncio
from contextlib import aclosing, suppress
from pathlib import Path

from core.base.engines.common.protocol import (
    Account,
    Answer,
    Brief,
    Engine,
    EngineFailure,
    Prompt,
    Step,
    ToolCall,
    ToolResult,
    ToolSpec,
    Verdict,
)
from core.base.sandbox.runner import Outcome
from core.base.sandbox.views import Views

SECONDS = 300
PING = ToolSpec("ping", "Shows that tools work.", {"type": "object", "properties": {}})


class _TrialTurn:
    def __init__(self) -> None:
        self._mail = "Call the ping tool."
        self.was_pinged = False

    async def read_mail(self) -> Prompt:
        mail, self._mail = self._mail, ""
        return Prompt(mail)

    async def last_words(self) -> None:
        return None

    async def pass_gate(self) -> None:
        if self.was_pinged:
            raise _Enough

    async def call_tool(self, call: ToolCall) -> ToolResult:
        self.was_pinged = True
        return ToolResult("pong")

    async def permit(self, command: str) -> Verdict:
        return Verdict("deny")

    async def run_command(self, command: str, seconds: float, *, background: bool = False) -> Outcome:
        raise _Enough


class _Enough(Exception):
    pass


async def calls_tools(engine: Engine, account: Account, folder: Path) -> bool:
    """Whether the model called the tool that it was asked to call. Raises `EngineFailure` if it gave no answer."""
    turn = _TrialTurn()
    brief = Brief(
        "This is a connection test.", account.model, [PING], Views(cwd=folder, home=folder), [], turn, account=account
    )
    requests = 0
    with suppress(_Enough, TimeoutError):
        async with asyncio.timeout(SECONDS), aclosing(engine.run(brief)) as events:
            async for event in events:
                requests += isinstance(event, Answer) or (isinstance(event, Step) and event.usage is not None)
                if requests > 2:
                    break
    if not (requests or turn.was_pinged):
        raise EngineFailure(f"It gave no answer within {SECONDS // 60} minutes.", passing=True)
    return turn.was_pinged
