"""One turn of a program whose tools are all ours: Codex, or an agent that speaks the Agent Client Protocol.

Such a program cannot ask its model again until it has its tool's result. So we hold each result back while we count
the request, pass the gate and look for mail.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from pydantic import TypeAdapter

from core.base.engines.common import activity, cut_answers, images
from core.base.engines.common.protocol import (
    REPLY_NOT_SENT,
    Answer,
    Brief,
    Draft,
    EngineEvent,
    EngineFailure,
    Park,
    Prompt,
    Step,
    ToolCall,
    ToolResult,
)

INTERRUPT_SECONDS = 15
_REPLY_FOLLOWS = "[Your `reply` is sent when you end your turn, so add no text.]"
_TOLD = "[From pocketcrew]\nYour last call of {name} may be shown as aborted, but this is its real {kind}:\n\n{text}"
_BEGUN_AFRESH = "[Your earlier conversation was left behind with them. Check how your work stands before you go on.]"


class Program(Protocol):
    @property
    def bookmark(self) -> str:
        """What its conversation is resumed by."""

    async def open(self, bookmark: str) -> None:
        """Resume that conversation or raise `Vanished`; with none, begin one."""

    async def prompt(self, prompt: Prompt) -> Answer | None:
        """Run until the model has answered, and return that, with no step; None if it was interrupted."""

    async def steer(self, prompt: Prompt) -> bool:
        """Add to what the next request will hold. False if that cannot be done."""

    async def interrupt(self) -> None: ...

    async def spent(self, at_call: ToolCall | None = None) -> list[Step]:
        """A step, with no memory, for each request that has not been reported yet."""

    def calls_to_come(self) -> int | None:
        """How many calls its latest response holds after the one in hand; None if that cannot be known."""


@dataclass(frozen=True)
class Stepped:
    """From the program: a response has had all its tools' results."""


@dataclass(frozen=True)
class _Held:
    call: ToolCall
    result: asyncio.Future[ToolResult]


@dataclass
class _Memory:
    bookmark: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    """Those whose results the program's transcript may lack. Made again, a call gives its stored result."""
    said: str = ""
    """Mail that was steered in, or the result that ended a turn, which the transcript may lack."""


_MEMORY = TypeAdapter(_Memory)


class Supervisor:
    def __init__(self, brief: Brief) -> None:
        self._brief, self._turn = brief, brief.turn
        self._memory = _MEMORY.validate_json(brief.memory[-1]) if brief.memory else _Memory()
        self._inbox: asyncio.Queue[Draft | Stepped | _Held | None] = asyncio.Queue()
        self._held: list[_Held] = []
        self._ending: Exception | None = None
        self._next: Prompt | None = None
        """What to go on with, once the program has been interrupted."""
        self._last_words: str | None = None
        self._reply = ""
        """That of the latest call, at which the turn could not be ended. It opens the answer."""
        self._pieces: list[str] = []
        """Of an answer that is being gone on with, after it was cut off at the output limit."""
        self._steps_ungated = 0
        self._has_images = self._has_spoken = False

    def note(self, news: Draft | Stepped) -> None:
        self._inbox.put_nowait(news)

    async def call_tool(self, call: ToolCall) -> ToolResult:
        """The call runs in the turn's own task, so that it ends when the turn is stopped."""
        return await asyncio.shield(self.call_unawaited(call))

    def call_unawaited(self, call: ToolCall) -> asyncio.Future[ToolResult]:
        self._held.append(held := _Held(call, asyncio.get_running_loop().create_future()))
        self._inbox.put_nowait(held)
        return held.result

    def close(self) -> None:
        """What the program asked for before it was interrupted is not run."""
        self._inbox = asyncio.Queue()
        while self._held:
            if not (waiting := self._held.pop().result).done():
                waiting.set_result(ToolResult("The turn was interrupted.", failed=True))

    async def run(self, program: Program) -> AsyncGenerator[EngineEvent, None]:
        await program.open(self._memory.bookmark)
        told = [_told(call, await self._turn.call_tool(call)) for call in self._memory.calls]
        if told:
            await self._turn.pass_gate()
        self._next = _joined(*told, self._memory.said, then=await self._turn.read_mail())
        while prompt := self._next:
            yield self._remembered(program, Step(ends_a_response=True))
            self._next, self._has_images = None, self._has_images or bool(prompt.images)
            answering = asyncio.create_task(program.prompt(prompt))
            answering.add_done_callback(lambda _: self._inbox.put_nowait(None))
            try:
                async for event in self._follow(program, answering):
                    yield event
            finally:
                answering.cancel()
                await asyncio.gather(answering, return_exceptions=True)
                self.close()
            async for event in self._conclude(program, prompt, answering):
                yield event

    async def _follow(self, program: Program, answering: asyncio.Task[Answer | None]) -> AsyncIterator[EngineEvent]:
        while not (self._ending or self._next) and self._last_words is None:
            match item := await self._inbox.get():
                case None if answering.done():
                    return
                case Draft():
                    self._has_spoken = True
                    yield item
                case Stepped():
                    async for step in self._after_a_step(program):
                        yield step
                case _Held():
                    async for event in self._serve(program, item):
                        yield event
        with suppress(TimeoutError):
            async with asyncio.timeout(INTERRUPT_SECONDS):
                await program.interrupt()
                await asyncio.wait([answering])

    async def _serve(self, program: Program, held: _Held) -> AsyncIterator[EngineEvent]:
        call = held.call
        if not self._has_spoken:
            yield Draft(activity.describe(call.name, call.arguments))
        self._memory.calls, self._pieces = [call], []
        for step in await program.spent(call) or [Step()]:
            yield self._remembered(program, replace(step, has_seen_mail=True))
        try:
            result = await self._turn.call_tool(call)
        except Park as park:
            self._ending = park
            return
        self._has_images |= bool(result.images)
        if (words := await self._turn.last_words()) is not None and self._can_end(program, held, words):
            self._last_words, self._memory.calls = words, []
            self._memory.said = _joined(self._memory.said, then=Prompt(_told(call, result))).text
            return
        result = self._hold_reply(words or "", result)
        await self._before_a_request(program, _told(call, result))
        if not (self._ending or self._next):
            self._memory.calls = []
            held.result.set_result(result)

    def _can_end(self, program: Program, held: _Held, words: str) -> bool:
        """Ending drops the response's later calls. After a reply those are often more work, so it must be sure."""
        to_come = program.calls_to_come()
        if to_come or any(each is not held and not each.result.done() for each in self._held):
            return False
        return to_come == 0 or not words

    def _hold_reply(self, reply: str, result: ToolResult) -> ToolResult:
        """Returns the result, which tells the model what has become of its reply."""
        earlier, self._reply = self._reply, reply
        if reply:
            return replace(result, text=f"{result.text}\n\n{_REPLY_FOLLOWS}")
        if earlier and REPLY_NOT_SENT not in result.text:
            return replace(result, text=f"{result.text}\n\n{REPLY_NOT_SENT}")
        return result

    async def _after_a_step(self, program: Program) -> AsyncIterator[Step]:
        """A model that calls only the program's own tools must meet the gate too. One such step may be its answer."""
        self._memory.said, self._has_spoken = "", False
        self._steps_ungated += 1
        if self._steps_ungated > 1:
            for step in await program.spent():
                yield self._remembered(program, step)
            await self._before_a_request(program)
            self._steps_ungated = 1

    async def _before_a_request(self, program: Program, *held_back: str) -> None:
        self._steps_ungated = -1
        try:
            await self._turn.pass_gate()
        except Exception as refusal:
            self._ending = refusal
            return
        if not (mail := await self._turn.read_mail()).text:
            return
        if await program.steer(mail):
            self._memory.said = _joined(self._memory.said, then=mail).text
            self._has_images |= bool(mail.images)
        else:
            self._next = _joined(*held_back, then=mail)

    async def _conclude(
        self, program: Program, prompt: Prompt, answering: asyncio.Task[Answer | None]
    ) -> AsyncIterator[EngineEvent]:
        """The turn goes on after this if there is something to go on with."""
        *earlier, last = await program.spent() or [Step()]
        for step in earlier:
            yield self._remembered(program, step)
        failure = None if answering.cancelled() else answering.exception()
        if self._last_words is not None:
            yield Answer(self._last_words, self._remembered(program, last))
            return
        answer = None if answering.cancelled() or failure else answering.result()
        if answer and not (self._next or (self._ending and self._memory.calls)):
            self._memory = _Memory()
            reply, self._reply = self._reply, ""
            if reply not in answer.text:
                answer = replace(answer, text=f"{reply}\n\n{answer.text}")
            cut = answer.cut or ("length" if cut_answers.adds_nothing(self._pieces, answer.text) else None)
            self._pieces.append(answer.text)
            if cut != "length" or self._ending or len(self._pieces) >= cut_answers.MOST_PIECES:
                yield Answer(cut_answers.joined(self._pieces), self._remembered(program, last), cut)
                return
            yield self._remembered(program, replace(last, has_seen_mail=True))
            await self._turn.pass_gate()
            self._next = Prompt(cut_answers.GO_ON if "".join(self._pieces).strip() else cut_answers.CALL_WAS_CUT)
            return
        yield self._remembered(program, last)
        if isinstance(failure, EngineFailure) and not self._ending:
            await self._without_images(program, prompt, failure)
        elif not self._next:
            raise self._ending or failure or EngineFailure("The engine broke off its turn by itself.", passing=True)

    async def _without_images(self, program: Program, prompt: Prompt, failure: EngineFailure) -> None:
        """Images cannot be taken out of the program's conversation, and would fail every later request in it."""
        if not (self._has_images and images.may_have_caused(failure)):
            raise failure
        await self._turn.pass_gate()
        self._next = _joined(prompt.text, self._memory.said, images.REFUSED, then=Prompt(_BEGUN_AFRESH))
        self._memory, self._has_images = _Memory(), False
        await program.open("")

    def _remembered(self, program: Program, step: Step) -> Step:
        self._memory.bookmark = program.bookmark
        return replace(step, remember=[_MEMORY.dump_json(self._memory).decode()], fresh=True)


def _told(call: ToolCall, result: ToolResult) -> str:
    return _TOLD.format(name=call.name, kind="error" if result.failed else "result", text=result.text)


def _joined(*texts: str, then: Prompt) -> Prompt:
    return replace(then, text="\n\n".join(filter(None, [*texts, then.text])) or "Go on from where you were.")
