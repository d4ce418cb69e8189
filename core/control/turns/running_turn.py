"""A turn while it runs: its tools, and what its engine may ask of it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from core.base.engines.common import activity
from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.protocol import Account, Engine, Park, Prompt, ToolCall, ToolResult, Tried, Verdict
from core.base.engines.common.silence import Silence
from core.base.engines.providers.context_window import Served
from core.base.sandbox.runner import Outcome
from core.control.tools import mcp_tools, shell_tools, submit_tools, tool_registry, tool_subjects
from core.control.tools.mcp_tools import FurtherTool
from core.control.tools.tool import Tool, TurnContext
from core.control.turns import mail_prompt, next_mail, owed_answers, search_hints, turn_context, worker_turn
from core.control.turns.response_calls import ResponseCalls
from core.control.turns.turn_services import TurnServices
from core.control.turns.usage_estimate import Estimator
from core.team.agents import permission_modes
from core.team.limits import gate, hold_cards
from core.team.limits.loop_breaker import Repeats
from core.team.messages import asks, follow_ups, mail
from core.team.messages.mail import Mail
from core.team.permissions import rights
from core.team.turns import call_log, leases
from core.team.turns.leases import Lease
from core.team.workspace import attachment_sync
from core.team.workspace.workspaces import Workspace
from core.work.forge import local_model
from core.work.forge.local_model import LocalModel
from core.work.repositories import folders

T = TypeVar("T")


class RunningTurn:
    """The `CurrentTurn` of the engines' protocol."""

    def __init__(
        self,
        services: TurnServices,
        workspace: Workspace,
        context: TurnContext,
        account: Account,
        engine: Engine,
        served: Served,
    ) -> None:
        self.services, self.workspace, self.context, self.lease = services, workspace, context, context.lease
        self.account, self.engine, self.served = account, engine, served
        self.capabilities = capabilities_of(account.engine)
        self._repeats = Repeats()
        self._has_just_submitted = False
        offered = tool_registry.offered(
            context.kind,
            outside=self.capabilities.has_own_tools,
            aside=context.is_aside,
            is_ceo=context.lease.agent.superior is None,
            forges=bool(context.local_model),
            mends=bool(context.source_to_mend),
        )
        self.tools: Mapping[str, Tool | FurtherTool] = worker_turn.tools_for(context, offered)
        self.silence = Silence()
        self.ticket = services.queues.ticket(
            account.url, account.at_once or served.is_local, for_person=bool(self.lease.turn.person)
        )
        self.estimator = Estimator()
        self.opening = ""
        """What a fresh conversation reads before its first mail."""
        self.said = ""
        """The model's words since its last call."""
        self.response = ResponseCalls()
        """Those of the latest response."""
        self._shown: set[int] = set()
        self._shown_since_request: set[int] = set()

    @property
    def catalogue(self) -> tool_subjects.Catalogue:
        return tool_subjects.catalogue_of(self.context.kind, {name: tool.spec for name, tool in self.tools.items()})

    async def read_mail(self) -> Prompt:
        unread = await self._unread()
        for each in unread:
            each.body, each.attachments = await self._localised(each.body), await self._localised(each.attachments)
        if self._shown and any(each.kind == "review_request" for each in unread):
            await worker_turn.fetch_checkout(self.context.machine, self.lease)
        prompt = await search_hints.add(self.context, unread, await mail_prompt.as_prompt(unread, self.context.views))
        self._shown |= {each.id for each in unread}
        self._shown_since_request |= {each.id for each in unread}
        opening, self.opening = await self._localised(self.opening), ""
        not_sent = self.response.take_reply_back()  # the result of an engine's own tool could not say so
        text = "\n\n".join(filter(None, [opening, not_sent, prompt.text]))
        self.estimator.note_read(text)
        return replace(prompt, text=text)

    async def pass_gate(self) -> None:
        if call := self._repeats.stuck_on:
            raise gate.Looping(hold_cards.for_failed_call(self.lease.agent, call), "the same call kept failing")
        with self.silence.excused():
            await self.ticket.take()
            await gate.pass_request(self.lease, self.context.machine.settings.requests_per_turn)

    async def look_at_gate(self) -> None:
        """Raise if the turn must end, while a request may be under way."""
        await gate.look(self.lease, self.context.machine.settings.requests_per_turn)

    async def call_tool(self, call: ToolCall) -> ToolResult:
        self.ticket.leave()
        call = tool_subjects.unwrapped(call)
        logged = await self._log_call(call.name, call.arguments)
        with self.silence.excused():
            result = await self._with_time_to_answer(partial(self._result_of, call))
            result = replace(result, text=await self._localised(result.text))
        self.estimator.note_call(f"{call.name} {call.arguments}")
        self.estimator.note_read(result.text)
        has_failed = result.failed or shell_tools.has_failed(call, result)
        await call_log.end(self.lease, logged, result.text, failed=has_failed)
        self._repeats.note(Tried(f"{call.name} {call.arguments}", has_failed))
        if self._has_just_submitted:
            result = submit_tools.ending_a_repeat(call, result)
        self._has_just_submitted = call.name == "submit_work" and not has_failed
        return self.response.note(call.name, result, has_failed=has_failed)

    async def last_words(self) -> str | None:
        """One who has handed in its work goes on if it has mail to read, or owes somebody an answer."""
        words = self.response.last_words
        if words == "" and (any(each.wakes for each in await self._unread()) or await owed_answers.is_any(self.lease)):
            return None
        return words

    async def permit(self, command: str) -> Verdict:
        self.ticket.leave()
        return await self._with_time_to_answer(partial(self._verdict_on, command))

    async def run_command(self, command: str, seconds: float, *, background: bool = False) -> Outcome | str:
        return await shell_tools.execute(self.context, command, seconds, background=background)

    async def note_tried(self, tried: Tried) -> None:
        """A call of one of the engine's own tools counts as one of ours does."""
        self._repeats.note(tried)
        self.estimator.note_call(tried.call)
        self.estimator.note_read(tried.result)
        tool, _, arguments = tried.call.partition(" ")
        self.response.note_made(tool, has_failed=tried.failed)
        await call_log.end(self.lease, await self._log_call(tool, arguments), tried.result, failed=tried.failed)

    async def settle_mail(self) -> None:
        seen, self._shown_since_request = self._shown_since_request, set()
        await mail.mark_handled(seen, self.lease.turn.id)

    async def _result_of(self, call: ToolCall) -> ToolResult:
        if call.name in (tool_subjects.LOAD, tool_subjects.CALL):
            return self.catalogue.answer(call)
        return await tool_registry.call_tool(
            self.context, self.tools, call, self._unread_kinds, follows_a_failure=self.response.has_failed
        )

    async def _localised(self, text: str) -> str:
        with self.silence.excused():
            return await attachment_sync.localised(self.context.machine.settings.home, self.context.workspace, text)

    async def _verdict_on(self, command: str) -> Verdict:
        """A mode that is narrowed in mid-turn holds at once."""
        machine = await permission_modes.machine_for(self.context.machine, self.lease.agent)
        verdict = await rights.for_command(machine, self.lease, command)
        if verdict is None:
            raise Park
        return verdict

    async def _with_time_to_answer(self, call: Callable[[], Awaitable[T]]) -> T:
        """Where parking would end a program that is slow to start again, a person first gets some minutes."""
        try:
            return await call()
        except Park:
            if self.capabilities.resumes_cheaply:
                raise
        await self._wait_for_a_person()
        return await call()

    async def _wait_for_a_person(self) -> None:
        agent, seconds = self.lease.agent, self.context.machine.settings.ask_wait_seconds
        with self.silence.excused(), self.services.presence.watch(asks.CLOSED) as closed, suppress(TimeoutError):
            async with self.services.slots.stepped_aside(agent.id), asyncio.timeout(seconds):
                while await asks.open_for(agent, "permission"):
                    await closed.get()

    async def _log_call(self, tool: str, arguments: Mapping[str, Any] | str) -> int:
        said, self.said = self.said, ""
        if tool in activity.WRITING:
            await self._note_edit(str(arguments))
        await leases.note_activity(self.lease, activity.of_call(tool, arguments))
        return await call_log.begin(self.lease, said, tool, arguments)

    async def _note_edit(self, arguments: str) -> None:
        """A builder that edits its clone after a reply to its card has taken that for a wish."""
        issue, home = self.context.issue, self.context.machine.settings.home
        is_replied_to = issue and issue.follow_up == "reply" and self.context.kind == "builder"
        if issue and is_replied_to and str(folders.scratch(home, issue)) not in arguments:
            async with self.lease.writing():
                await follow_ups.withdraw_card(self.lease.agent, issue.id)

    async def _unread(self) -> list[Mail]:
        waiting = await mail.waiting(self.lease.agent.id)
        return [each for each in waiting if each.id not in self._shown and next_mail.belongs_in(self.lease, each)]

    async def _unread_kinds(self) -> set[str]:
        return {each.kind for each in await self._unread()}


@asynccontextmanager
async def opened(
    services: TurnServices, workspace: Workspace, lease: Lease, account: Account
) -> AsyncIterator[RunningTurn]:
    """With its checkout in place, and the tools of the agent's further MCP servers, which end with the block."""
    engine = await services.engines.get(account.engine)
    served = await services.windows.served(account)
    await worker_turn.fetch_checkout(services.machine, lease)
    context = await turn_context.context_for(services.machine, lease)
    context = replace(context, window=served.window, local_model=_local_model_for(services, context))
    current = RunningTurn(services, workspace, context, account, engine, served)
    further = await mcp_tools.tools_of(context)
    current.tools = {**current.tools, **further, **current.tools}  # ours come first, and none is replaced
    try:
        yield current
    finally:
        current.ticket.leave()
        await asyncio.gather(context.commands.close(), *(tool.connection.aclose() for tool in further.values()))


def _local_model_for(services: TurnServices, context: TurnContext) -> LocalModel | None:
    settings = services.machine.settings
    if context.kind == "builder" and context.lease.role.forge != "off" and local_model.name_in(settings):
        return LocalModel(settings, services.local_server, services.queues)
    return None
