"""What a running turn gives its engine, and how it stores what the engine yields."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

from core.base.engines.common.protocol import Engine, Park, Prompt, Step, ToolCall, ToolResult, Tried, Verdict
from core.base.engines.common.silence import Silence
from core.base.engines.providers.server_queue import QueueTicket
from core.base.sandbox.runner import Outcome
from core.base.store.presence_connection import Presence
from core.control.tools import mcp_tools, shell_tools, tool_registry
from core.control.tools.mcp_tools import FurtherTool
from core.control.tools.tool import Tool, TurnContext
from core.control.turns import mail_prompt, next_mail, search_hints, worker_turn
from core.control.turns.slots import Slots
from core.control.turns.usage_estimate import Estimator
from core.team.agents import permission_modes
from core.team.limits import failure_retries, gate, hold_cards, subscription_windows, usage
from core.team.limits.loop_breaker import Repeats
from core.team.messages import asks, mail
from core.team.messages.mail import Mail
from core.team.permissions import rights
from core.team.turns import call_log, engine_history
from core.team.workspace import attachment_sync


class RunningTurn:
    def __init__(
        self, context: TurnContext, engine_name: str, engine: Engine, presence: Presence, slots: Slots
    ) -> None:
        self._context, self._lease, self._presence, self._slots = context, context.lease, presence, slots
        self._engine_name, self.engine = engine_name, engine
        self._repeats = Repeats()
        offered = tool_registry.offered(
            context.kind,
            outside=engine.has_own_tools,
            aside=context.is_aside,
            is_ceo=context.lease.agent.superior is None,
            forges=bool(context.local_model),
        )
        self.tools: Mapping[str, Tool | FurtherTool] = worker_turn.tools_for(context, offered)
        self.silence = Silence()
        self.ticket = QueueTicket()
        self.estimator = Estimator()
        self.opening = ""
        """What a fresh conversation reads before its first mail."""
        self.said = ""
        """The model's words since its last call."""
        self._shown: set[int] = set()
        self._shown_since_request: set[int] = set()

    @asynccontextmanager
    async def equipped(self) -> AsyncIterator[None]:
        """With the tools of the agent's further MCP servers, which end with the block."""
        added = await mcp_tools.tools_of(self._context)
        self.tools = {**self.tools, **added, **self.tools}  # none takes the place of one of ours
        try:
            yield
        finally:
            await asyncio.gather(*(tool.connection.aclose() for tool in added.values()))

    async def read_mail(self) -> Prompt:
        for each in (unread := await self._unread()):
            each.body, each.attachments = await self._localised(each.body), await self._localised(each.attachments)
        if self._shown and any(each.kind == "review_request" for each in unread):
            await worker_turn.fetch_checkout(self._context.machine, self._lease)
        prompt = await search_hints.add(self._context, unread, await mail_prompt.as_prompt(unread, self._context.views))
        self._shown |= {each.id for each in unread}
        self._shown_since_request |= {each.id for each in unread}
        opening, self.opening = await self._localised(self.opening), ""
        text = "\n\n".join(filter(None, [opening, prompt.text]))
        self.estimator.note_read(text)
        return replace(prompt, text=text)

    async def pass_gate(self) -> None:
        if call := self._repeats.stuck_on:
            raise gate.OverLimit(hold_cards.for_failed_call(self._lease.agent, call))
        with self.silence.excused():
            await self.ticket.take()
            await gate.pass_request(self._lease, self._context.machine.settings.requests_per_turn)

    async def look_at_gate(self) -> None:
        """Raise if the turn must end, while a request may be under way."""
        await gate.look(self._lease, self._context.machine.settings.requests_per_turn)

    async def call_tool(self, call: ToolCall) -> ToolResult:
        self.ticket.leave()
        deed = await self._begin_deed(call.name, call.arguments)
        with self.silence.excused():
            try:
                result = await tool_registry.call_tool(self._context, self.tools, call, self._unread_kinds)
            except Park:
                if self._engine_name == "builtin":  # it has no process to keep up, and goes on as cheaply later
                    raise
                await self._wait_for_a_person()
                result = await tool_registry.call_tool(self._context, self.tools, call, self._unread_kinds)
            result = replace(result, text=await self._localised(result.text))
        self.estimator.note_call(f"{call.name} {call.arguments}")
        self.estimator.note_read(result.text)
        has_failed = result.failed or shell_tools.has_failed(call, result)
        await call_log.end(self._lease, deed, result.text, failed=has_failed)
        self._repeats.note(Tried(f"{call.name} {call.arguments}", has_failed))
        return result

    async def permit(self, command: str) -> Verdict:
        self.ticket.leave()
        if (verdict := await self._verdict_on(command)).answer != "park":
            return verdict
        await self._wait_for_a_person()
        return await self._verdict_on(command)

    async def run_command(self, command: str, seconds: float) -> Outcome:
        return await shell_tools.execute(self._context, command, seconds)

    async def store(self, step: Step) -> None:
        """Call this inside `lease.writing()`."""
        conversation = next_mail.conversation(self._lease, self._engine_name)
        await engine_history.remember(self._lease.agent.id, conversation, step.remember, fresh=step.fresh)
        await subscription_windows.note(self._lease.turn.account, step.windows)
        for tried in step.tried:
            self._repeats.note(tried)
            self.estimator.note_call(tried.call)
            self.estimator.note_read(tried.result)
            tool, _, arguments = tried.call.partition(" ")
            await call_log.end(self._lease, await self._begin_deed(tool, arguments), tried.result, failed=tried.failed)
        if step.usage:
            await usage.record(self._lease, self._engine_name, step.usage)
        if step.usage or step.has_seen_mail:
            await self.settle_mail()
            await failure_retries.thaw(self._lease.agent)

    async def settle_mail(self) -> None:
        seen, self._shown_since_request = self._shown_since_request, set()
        await mail.mark_handled(seen, self._lease.turn.id)

    async def _localised(self, text: str) -> str:
        with self.silence.excused():
            return await attachment_sync.localised(self._context.machine.settings.home, self._context.workspace, text)

    async def _verdict_on(self, command: str) -> Verdict:
        """A mode that is narrowed in mid-turn holds at once."""
        machine = await permission_modes.machine_for(self._context.machine, self._lease.agent)
        return await rights.for_command(machine, self._lease, command)

    async def _wait_for_a_person(self) -> None:
        agent, seconds = self._lease.agent, self._context.machine.settings.ask_wait_seconds
        with self.silence.excused(), self._presence.watch(asks.CLOSED) as closed, suppress(TimeoutError):
            async with self._slots.stepped_aside(agent.id), asyncio.timeout(seconds):
                while await asks.open_for(agent, "permission"):
                    await closed.get()

    async def _begin_deed(self, tool: str, arguments: Mapping[str, Any] | str) -> int:
        said, self.said = self.said, ""
        return await call_log.begin(self._lease, said, tool, arguments)

    async def _unread(self) -> list[Mail]:
        waiting = await mail.waiting(self._lease.agent.id)
        return [each for each in waiting if each.id not in self._shown and next_mail.belongs_in(self._lease, each)]

    async def _unread_kinds(self) -> set[str]:
        return {each.kind for each in await self._unread()}
