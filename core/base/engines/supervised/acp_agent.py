"""Any agent that speaks the Agent Client Protocol, as a supervised program."""

import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from acp.exceptions import RequestError
from acp.meta import PROTOCOL_VERSION

from core.base.engines.common.engine_process import Exited, Frame, Launch, program_environment, without_git
from core.base.engines.common.error_text import Complaints
from core.base.engines.common.own_questions import as_our_call, may_ask
from core.base.engines.common.protocol import Answer, Cut, Draft, EngineFailure, Prompt, Step, ToolCall, Usage, Vanished
from core.base.engines.providers.acp_presets import PRESETS, command_of
from core.base.engines.supervised import acp_requests, json_rpc
from core.base.engines.supervised.engine import ProgramSetup
from core.base.engines.supervised.supervision import Stepped

MOST_REFUSALS = 3
_REFUSED = '[From pocketcrew]\nYour own tools are refused here. Go on with the tools of the MCP server "team".'
_NO_IMAGES = "\n\n[Images came with this, and the program that you run in takes none. Say so if it matters.]"
_SIGN_IN_FIRST = -32000
_CUTS: dict[str, Cut] = {"max_tokens": "length", "max_turn_requests": "requests", "refusal": "refusal"}


def prepare_launch(setup: ProgramSetup, engine: str) -> Launch:
    argv, own = command_of(setup.settings, engine)
    folder = setup.brief.account.folder
    env = program_environment(PRESETS[engine].variables)
    if folder:  # there is no common name for a login folder, so a further account is a home of its own
        env = {name: value for name, value in env.items() if not name.startswith("XDG_") and not name.endswith("_KEY")}
        env["HOME"] = str(folder)
    # opencode would download ripgrep, to list a folder that is empty.
    return Launch(argv, without_git(env | own, setup.process_tree.scratch(), nor=["rg"]), setup.folder)


@asynccontextmanager
async def start(engine: str, setup: ProgramSetup) -> AsyncIterator["AcpAgent"]:
    launch = prepare_launch(setup, engine)
    agent = AcpAgent(setup, PRESETS[engine].title, launch.env)
    async with json_rpc.started(setup.process_tree, launch, agent.hear, agent.serve) as agent.peer:
        await agent.greet()
        yield agent


class AcpAgent:
    peer: json_rpc.Peer

    def __init__(self, setup: ProgramSetup, title: str, env: dict[str, str]) -> None:
        self.setup, self.title, self.complaints = setup, title, Complaints(title, env)
        self.session = ""
        self.model = setup.brief.model
        self.preface = f"[From pocketcrew: your standing instructions]\n{setup.instructions}\n\n"
        """The protocol has no system prompt, so it opens the conversation, and comes again when it has changed."""
        self._can: Frame = {}
        self._is_prompted = self._was_refused = self._is_interrupted = False
        self._briefed = ""
        """Names the preface that the conversation has had."""
        self._paid = self._cost = 0.0
        """Of the whole conversation, in dollars: what we have reported, and what the agent last said."""
        self._untold, self._paid_before = 0, 0.0
        """The requests of this prompt that were counted with no tokens, and `_paid` when it began."""
        self._text = ""
        self.running: dict[str, Frame] = {}
        """The calls that have no result yet, by id."""
        self._due: list[Step] = []

    async def greet(self) -> None:
        we_can: Frame = {"elicitation": {"form": {}}} if may_ask(self.setup.brief) else {}
        try:
            greeting = await self.peer.ask("initialize", protocolVersion=PROTOCOL_VERSION, clientCapabilities=we_can)
        except (Exited, RequestError) as error:
            raise self.complaints.of_exit(str(error), started=False) from None
        self._can = greeting.get("agentCapabilities") or {}
        if not (self._can.get("mcpCapabilities") or {}).get("http"):
            raise EngineFailure(f"{self.title} cannot use MCP over HTTP, which the team's tools need.", passing=False)

    @property
    def bookmark(self) -> str:
        return json.dumps([self.session, self._briefed, self._paid])

    async def open(self, bookmark: str) -> None:
        self.session, self._briefed, self._paid = json.loads(bookmark) if bookmark else ("", "", 0)
        try:
            await self._choose((await self._open()).get("configOptions") or [])
        except (Exited, RequestError) as error:
            raise self._failure(error) from None

    async def prompt(self, prompt: Prompt) -> Answer | None:
        self._is_interrupted = False
        for _ in range(MOST_REFUSALS):
            reason = await self._prompt(prompt)
            # Some agents end their turn when they are refused a tool.
            if self._is_interrupted or not self._was_refused or self._text.strip() or reason in _CUTS:
                is_broken_off = reason == "cancelled" or self._is_interrupted
                return None if is_broken_off else Answer(self._text, cut=_CUTS.get(reason))
            prompt = Prompt(_REFUSED)
        raise EngineFailure(f"{self.title} keeps to its own tools, which pocketcrew cannot confine.", passing=False)

    async def steer(self, prompt: Prompt) -> bool:
        """The protocol has no way."""
        return False

    async def interrupt(self) -> None:
        self._is_interrupted = True
        await self.peer.tell("session/cancel", sessionId=self.session)

    async def spent(self, at_call: ToolCall | None = None) -> list[Step]:
        due, self._due = self._due, []
        return due

    def calls_to_come(self) -> int | None:
        """A call is announced as it is written, and the end of a response not at all."""
        return None

    def hear(self, method: str, news: Frame) -> None:
        self.setup.brief.silence.end()
        # Loading a conversation replays its history.
        update = news.get("update") or {} if method == "session/update" and self._is_prompted else {}
        match update.get("sessionUpdate"):
            case "agent_message_chunk" if text := update["content"].get("text"):
                self._text += text
                self.setup.supervisor.note(Draft(self._text))
            case "tool_call" | "tool_call_update":
                self._follow_call(update)
            case "usage_update" if (update.get("cost") or {}).get("currency") == "USD":
                self._cost = update["cost"]["amount"]

    async def serve(self, method: str, request: Frame) -> Frame:
        if method == "session/request_permission":
            call = self.running.get(request["toolCall"]["toolCallId"], {}) | request["toolCall"]
            allowed = acp_requests.is_ours(call, self.setup.brief.tools) and not self._is_interrupted
            self._was_refused |= not allowed
            return acp_requests.permission(request["options"], allowed=allowed)
        if method == "elicitation/create":
            await self.setup.supervisor.call_tool(as_our_call(acp_requests.questions(request)))
            return {"action": "cancel"}
        raise RequestError.method_not_found(method)

    async def _open(self) -> Frame:
        bearer = {"name": "Authorization", "value": f"Bearer {self.setup.bearer}"}
        team = {"type": "http", "name": "team", "url": self.setup.tools_url, "headers": [bearer]}
        where = {"cwd": str(self.setup.folder), "mcpServers": [team]}
        if not self.session:
            self.session = (opened := await self.peer.ask("session/new", **where))["sessionId"]
            return opened
        can_resume = (self._can.get("sessionCapabilities") or {}).get("resume") is not None
        if not (can_resume or self._can.get("loadSession")):
            raise Vanished
        try:
            return await self.peer.ask(f"session/{'resume' if can_resume else 'load'}", sessionId=self.session, **where)
        except RequestError as error:
            if error.code == _SIGN_IN_FIRST:
                raise
            raise Vanished from None

    async def _choose(self, offered: list[Frame]) -> None:
        """A model that it does not have is an error, and an effort that it does not have is let be."""
        for category, wanted in {"model": self.model, "thought_level": self.setup.brief.effort}.items():
            option = next((each for each in offered if each.get("category") == category), {})
            values = [each["value"] for group in option.get("options", []) for each in group.get("options", [group])]
            if wanted in values and wanted != option["currentValue"]:
                choice = {"sessionId": self.session, "configId": option["id"], "value": wanted}
                offered = (await self.peer.ask("session/set_config_option", **choice)).get("configOptions") or offered
            elif category == "model" and wanted and wanted not in values:
                has = f"it has {', '.join(values[:8])}" if values else "it lets no model be chosen"
                raise EngineFailure(f"{self.title} has no model {wanted}: {has}.", passing=False)
            elif category == "model":
                self.model = option.get("currentValue") or self.title

    async def _prompt(self, prompt: Prompt) -> str:
        digest = hashlib.sha256(self.preface.encode(errors="replace")).hexdigest()[:16]
        blocks = self._blocks(Prompt((self.preface if digest != self._briefed else "") + prompt.text, prompt.images))
        self._text, self.running = "", {}
        self._is_prompted, self._was_refused = True, False
        self._untold, self._paid_before = 0, self._paid
        try:
            response = await self.peer.ask("session/prompt", sessionId=self.session, prompt=blocks)
        except (Exited, RequestError) as error:
            raise self._failure(error) from None
        finally:
            self._is_prompted = False
        self._briefed = digest
        self._count(response.get("usage") or {})
        return str(response.get("stopReason"))

    def _blocks(self, prompt: Prompt) -> list[Frame]:
        if prompt.images and not (self._can.get("promptCapabilities") or {}).get("image"):
            return [{"type": "text", "text": prompt.text + _NO_IMAGES}]
        shown = [{"type": "image", "mimeType": each.media_type, "data": each.as_base64} for each in prompt.images]
        return [{"type": "text", "text": prompt.text}, *shown]

    def _follow_call(self, update: Frame) -> None:
        """Requests are not announced, so each run of calls is counted as one. Its tokens come with the prompt's end."""
        name, is_over = update["toolCallId"], update.get("status") in ("completed", "failed")
        if not self.running and update["sessionUpdate"] == "tool_call":
            self._count({})
        self._text = ""
        self.running[name] = self.running.get(name, {}) | update
        if is_over and self.running.pop(name) and not self.running:
            self.setup.supervisor.note(Stepped())

    def _count(self, usage: Frame) -> None:
        fresh, cached, written, output, thought = (
            usage.get(f"{name}Tokens") or 0 for name in ("input", "cachedRead", "cachedWrite", "output", "thought")
        )
        sent = fresh + cached + written
        covers, paid = (self._untold, self._paid_before) if sent else (0, self._paid)
        usd = self._cost - paid if self._cost > paid else None
        if usd is None and self._cost and not sent:
            usd = 0  # it tells of its dollars itself, so an estimate must not be priced as well
        self._paid, self._untold = self._cost or self._paid, self._untold + 1
        self._due.append(Step(usage=Usage(self.model, sent, output + thought, cached, written, usd, covers=covers)))

    def _failure(self, error: Exited | RequestError) -> EngineFailure:
        if isinstance(error, Exited):
            return self.complaints.of_exit(str(error), started=True)
        details = error.data
        if isinstance(details, dict):
            details = details.get("details") or details.get("message")
        text = f"{error}: {details}" if details else str(error)
        return self.complaints.of_request(text, _status_of(error.code))


def _status_of(code: int) -> int | None:
    """Gemini's program gives its server's HTTP status as the code, and 500 for whatever has none."""
    if code == _SIGN_IN_FIRST:
        return 401
    return code if 400 <= code < 600 and code != 500 else None
