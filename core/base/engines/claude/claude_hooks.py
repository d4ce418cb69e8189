"""Where Claude Code stops to hear from us: before each tool call, and before each further model request."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

from claude_agent_sdk import (
    ClaudeAgentOptions,
    HookMatcher,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    ToolPermissionContext,
)

from core.base.engines.claude import claude_text
from core.base.engines.claude.claude_file_guard import confine
from core.base.engines.claude.claude_launch import ASKING, TEAM_PREFIX
from core.base.engines.claude.claude_shell import Shell
from core.base.engines.claude.claude_transcript import Transcript
from core.base.engines.common.own_questions import as_our_call
from core.base.engines.common.protocol import Brief, Park, Prompt, ToolCall, ToolResult, Verdict
from core.base.system.refusal import Refusal

_T = TypeVar("_T")
_PATIENCE = 14 * 24 * 3600
"""Seconds. The turn and the runner have limits of their own, so a hook should never time out first."""
_PARKED = (
    "This call waits for a person's approval, and has not run. Repeat it exactly when you hear that they allow it."
)
_STOPPED = "This call has not run, because the turn was stopped first."


class Hooks:
    """The team tools are called through it, so that what one of those raises ends the turn too."""

    def __init__(
        self,
        brief: Brief,
        shell: Shell,
        catch_up: Callable[[], Awaitable[None]],
        say: Callable[[Prompt], Awaitable[None]],
        note_command: Callable[[str], Awaitable[None]],
    ) -> None:
        self.ending: Exception | None = None
        """Why the turn must end. From then on every hook tells Claude Code to stop, with its transcript whole."""
        self.last_words: str | None = None
        """Set when a call has ended the turn. No further request is made."""
        self.transcript = Transcript()
        self._brief = brief
        self._shell = shell
        self._catch_up = catch_up
        self._say = say
        self._note_command = note_command
        self._admitted: set[str] = set()
        self._one_at_a_time = asyncio.Lock()

    def options(self) -> ClaudeAgentOptions:
        hooks: dict[Any, Any] = {
            "UserPromptSubmit": self._on_prompt,
            "PreToolUse": self._before_tool,
            "PostToolUse": self._after_tool,
            "PostToolBatch": self._before_request,
        }
        matchers = {name: [HookMatcher(None, [hook], _PATIENCE, on_failure="block")] for name, hook in hooks.items()}
        return ClaudeAgentOptions(hooks=matchers, can_use_tool=self._confirm, verbatim_prompts=True)

    @property
    def has_stopped(self) -> bool:
        return self.ending is not None or self.last_words is not None

    async def settled(self) -> None:
        """Wait until a cancelled hook has ended its command."""
        async with self._one_at_a_time:
            return

    async def read_mail(self) -> Prompt:
        return await self._ask(self._brief.turn.read_mail())

    async def pass_gate(self) -> None:
        await self._ask(self._brief.turn.pass_gate())

    async def call_tool(self, call: ToolCall) -> ToolResult:
        return await self._ask(self._brief.turn.call_tool(call))

    async def permit(self, command: str) -> Verdict:
        return await self._ask(self._brief.turn.permit(command))

    async def _ask(self, answer: Awaitable[_T]) -> _T:
        try:
            return await answer
        except Exception as error:
            self.ending = self.ending or error
            raise

    async def _on_prompt(self, event: dict[str, Any], *_: object) -> dict[str, Any]:
        self.transcript.locate(Path(event["transcript_path"]))
        return {}

    async def _before_tool(self, event: dict[str, Any], *_: object) -> dict[str, Any]:
        async with self._one_at_a_time:
            await self._catch_up()
            try:
                if self.ending:
                    raise Refusal(_STOPPED)
                arguments = await self._admit(event["tool_name"], event["tool_input"])
            except Exception as error:
                if not isinstance(error, Refusal):
                    self.ending = self.ending or error
                reason = _PARKED if isinstance(error, Park) else _STOPPED if self.ending else str(error)
                return _decision("deny", permissionDecisionReason=reason)
            self._admitted.add(event["tool_use_id"])
            return _decision("allow", updatedInput=arguments)

    async def _confirm(self, tool: str, arguments: dict[str, Any], context: ToolPermissionContext) -> PermissionResult:
        """Claude Code asks once more before it writes a file such as `.npmrc`."""
        return (
            PermissionResultAllow() if context.tool_use_id in self._admitted else PermissionResultDeny(message=_STOPPED)
        )

    async def _admit(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if tool.startswith(TEAM_PREFIX):
            return arguments
        if tool == ASKING:  # it would hold the process open until the answer came, so ours runs in its place
            raise Refusal((await self.call_tool(as_our_call(arguments.get("questions")))).text)
        if tool != "Bash" or not self._brief.views.writable:
            return await claude_text.fitted(self._brief, tool, confine(self._brief.views, tool, arguments))
        verdict = await self.permit(arguments["command"])
        if verdict.answer != "allow":
            raise Refusal(verdict.reason or "This command was not allowed.")
        await self._note_command(arguments["command"])
        with self._brief.silence.excused():
            return await self._shell.run(arguments)

    async def _after_tool(self, event: dict[str, Any], *_: object) -> dict[str, Any]:
        said = await claude_text.afterword(self._brief, event["tool_name"], event["tool_input"], event["tool_response"])
        return {"hookSpecificOutput": {"hookEventName": "PostToolUse", **said}} if said else {}

    async def _before_request(self, *_: object) -> dict[str, Any]:
        await self._catch_up()
        try:
            if not self.ending:
                self.last_words = await self._brief.turn.last_words()
            if not self.has_stopped:
                await self.pass_gate()
                # As a message of its own: Claude Code would cut a hook's context short.
                if (mail := await self.read_mail()).text:
                    await self._say(mail)
        except Exception as error:
            self.ending = self.ending or error
        return {"continue_": False, "stopReason": "The turn ends here for now."} if self.has_stopped else {}


def _decision(decision: str, **details: Any) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": decision, **details}}
