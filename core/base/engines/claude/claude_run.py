"""One run of the `claude` process, read as engine events."""

import asyncio
import contextlib
import re
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from dataclasses import replace

from claude_agent_sdk import ClaudeSDKClient

from core.base.engines.claude import claude_images
from core.base.engines.claude.claude_drafts import Drafts
from core.base.engines.claude.claude_hooks import Hooks
from core.base.engines.claude.claude_process import ClaudeProcess
from core.base.engines.claude.claude_shell import Shell
from core.base.engines.claude.claude_subscription import Plan
from core.base.engines.claude.claude_tool_results import Tries
from core.base.engines.claude.claude_usage import Meter
from core.base.engines.common import images
from core.base.engines.common.engine_process import Exited, Frame, Launch
from core.base.engines.common.error_text import Complaints
from core.base.engines.common.protocol import (
    Answer,
    Brief,
    Draft,
    EngineEvent,
    EngineFailure,
    Prompt,
    Step,
    Usage,
    UsageLimit,
    Vanished,
)
from core.base.sandbox.process_tree import ProcessTree
from core.base.system.text_length import clip

_CANNOT_RESUME = re.compile(r"no conversation found|--resume|failed to resume", re.IGNORECASE)
_INTERRUPTED = (
    "Your last turn was interrupted at the command below. Unless you have its result, "
    "it may have run in part or in full: check before you run it again.\n"
)


class ImagesRefused(Exception):
    """The request failed, perhaps over its images. They have been taken out of the session, which can be resumed."""

    def __init__(self, session: str) -> None:
        self.session = session


class Conversation:
    """Its memory is the commands whose results the model has not seen yet, and then the session's id."""

    def __init__(self, brief: Brief, shell: Shell, note: str = "") -> None:
        self.hooks = Hooks(brief, shell, self._catch_up, self._say, self._note_command)
        self._brief = brief
        self._resume = bool(brief.memory)
        self._session = brief.memory[-1] if brief.memory else str(uuid.uuid4())
        self._unseen = list(brief.memory[:-1])
        self._inbox: asyncio.Queue[Frame | Step | Exited] = asyncio.Queue()
        self._note = note
        self._meter, self._plan, self._tries = Meter(), Plan({}), Tries()
        self._drafts = Drafts()
        self._between_requests = asyncio.Event()
        self._held: Usage | None = None
        self._client = ClaudeSDKClient()
        self._complaints = Complaints("Claude Code", {})

    async def run(self, launch: Launch, process_tree: ProcessTree) -> AsyncGenerator[EngineEvent, None]:
        self._complaints = Complaints("Claude Code", launch.env, "POCKETCREW_CLAUDE_PATH, if set,")
        flags = ["--allow-account-switch", "--resume"] if self._resume else ["--session-id"]
        self._plan = Plan(launch.env)
        async with self._started(replace(launch, argv=[*launch.argv, *flags, self._session]), process_tree) as process:
            await self._say(await self._prompt())
            while not isinstance(item := await self._inbox.get(), Exited):
                if isinstance(item, Step):
                    yield item
                elif item["type"] == "result" and (self.hooks.has_stopped or item["is_error"] or not _has_more(item)):
                    break
                else:
                    async for step in self._follow(item):
                        yield step
                self._inbox.task_done()
            await process.finish()
        had_images = await self.hooks.transcript.drop_images()
        if isinstance(item, Exited):
            raise self.hooks.ending or self._complaints.of_exit(str(item), started=True)
        for event in self._conclude(item, had_images=had_images):
            yield event

    @contextlib.asynccontextmanager
    async def _started(self, launch: Launch, process_tree: ProcessTree) -> AsyncIterator[ClaudeProcess]:
        process = ClaudeProcess(process_tree, launch, self._inbox.put_nowait)
        self._client = ClaudeSDKClient(self.hooks.options(), process)
        try:
            await self._connect(process)
            yield process
        finally:
            await self._client.disconnect()
            await self.hooks.settled()

    async def _connect(self, process: ClaudeProcess) -> None:
        connecting = asyncio.create_task(self._client.connect())
        exiting = asyncio.create_task(process.exited.wait())
        try:
            await asyncio.wait([connecting, exiting], return_when=asyncio.FIRST_COMPLETED)
        finally:
            connecting.cancel()
            exiting.cancel()
            failure, _ = await asyncio.gather(connecting, exiting, return_exceptions=True)
        if failure is not None:
            said = [self._inbox.get_nowait() for _ in range(self._inbox.qsize())]
            if self._resume and _CANNOT_RESUME.search(str(said)):
                raise Vanished
            reason = next((item for item in said if isinstance(item, Exited)), failure)
            raise self._complaints.of_exit(str(reason), started=False)

    async def _prompt(self) -> Prompt:
        notes = [_INTERRUPTED + command for command in self._unseen]
        mail = await self._brief.turn.read_mail()
        parts = [self._note, *notes, mail.text or "Go on from where you were."]
        return replace(mail, text="\n\n".join(filter(None, parts)))

    async def _follow(self, frame: Frame) -> AsyncIterator[Step | Draft]:
        self._brief.silence.end()
        if frame.get("subtype") == "init":
            _require_team_tools(frame)
            yield self._step()
        if any(news := (self._plan.read(frame), self._tries.read(frame))):
            yield Step(windows=news[0], tried=news[1])
        reply = self._meter.read(frame)
        if self._held and (reply or self._meter.streaming):
            # Claude Code went on after a reply that looked final, as it does when one is cut short.
            usage, self._held = self._held, None
            yield self._step(usage)
            await self._brief.turn.pass_gate()
        if draft := self._drafts.read(frame):
            yield draft
        if reply:
            self._drafts.end(reply)
            self._unseen.clear()
            if reply.calls_tools:
                await self.hooks.transcript.written(reply.id)
                yield self._step(reply.usage)
            else:
                self._held = reply.usage
        (self._between_requests.clear if self._meter.streaming else self._between_requests.set)()

    def _conclude(self, result: Frame, *, had_images: bool) -> Iterator[EngineEvent]:
        self._unseen.clear()
        step = self._step(self._held)
        if self.hooks.last_words is not None:
            yield Answer(self.hooks.last_words, step)
            return
        is_cut_for_good = self._drafts.cut and not result.get("api_error_status")
        if not self.hooks.ending and (is_cut_for_good or not result["is_error"]):
            yield self._drafts.answer(result.get("result") or "", step)
            return
        yield step
        if self.hooks.ending:
            raise self.hooks.ending
        text = "; ".join(map(str, result.get("errors") or [])) or result.get("result") or ""
        failure = self._complaints.of_request(text, result.get("api_error_status"))
        if result.get("api_error_status") == 429 and self._plan.limited_until:
            raise UsageLimit(str(self._complaints.of_request(text, 402)), self._plan.limited_until)
        if had_images and images.may_have_caused(failure):
            raise ImagesRefused(self._session)
        raise failure

    def _step(self, usage: Usage | None = None) -> Step:
        return Step([*self._unseen, self._session], self._plan.charge(usage), fresh=True)

    async def _catch_up(self) -> None:
        """Wait until all that came before is stored. A tool call can begin while its reply is still streaming."""
        await self._inbox.join()
        # A stream that broke off never says that it is over.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._between_requests.wait(), 120)

    async def _say(self, prompt: Prompt) -> None:
        await self._client.query(claude_images.as_messages(prompt) if prompt.images else prompt.text)

    async def _note_command(self, command: str) -> None:
        """Stored before it runs: on resuming, Claude Code may drop a call that has no result."""
        self._unseen.append(clip(command, 2000))
        self._inbox.put_nowait(self._step())
        await self._inbox.join()


def _has_more(result: Frame) -> bool:
    return bool(result.get("queued_turn_count"))


def _require_team_tools(init: Frame) -> None:
    if not any(server["name"] == "team" and server["status"] == "connected" for server in init["mcp_servers"]):
        raise EngineFailure("Claude Code could not reach pocketcrew's team tools.", passing=True)
