"""Real Claude Code as an engine: one `claude` process a turn, resuming the agent's conversation."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace
from pathlib import Path

from core.base.engines.claude import claude_old_results
from core.base.engines.claude.claude_launch import prepare_launch
from core.base.engines.claude.claude_run import Conversation, ImagesRefused
from core.base.engines.claude.claude_shell import Shell
from core.base.engines.common import images
from core.base.engines.common.mcp_router import Line, McpRouter
from core.base.engines.common.protocol import Brief, EngineEvent, EngineFailure
from core.base.engines.providers.claude_program import find_claude
from core.base.sandbox.process_tree import new_process_tree
from core.base.system.settings import Settings


class ClaudeEngine:
    def __init__(self, settings: Settings, mcp_router: McpRouter) -> None:
        self._settings = settings
        self._mcp_router = mcp_router

    async def run(self, brief: Brief) -> AsyncGenerator[EngineEvent, None]:
        await brief.turn.pass_gate()
        note = ""
        while True:
            try:
                async with aclosing(self._converse(brief, note)) as events:
                    async for event in events:
                        yield event
                return
            except ImagesRefused as refused:
                brief, note = replace(brief, memory=[refused.session]), images.REFUSED
                await brief.turn.pass_gate()

    async def _converse(self, brief: Brief, note: str) -> AsyncGenerator[EngineEvent, None]:
        settings, program = self._settings, self._program()
        if not brief.views.cwd.is_dir():
            raise EngineFailure(f"The folder {brief.views.cwd} is gone, so Claude Code cannot start.", passing=False)
        async with new_process_tree(settings.home) as process_tree:
            scratch = process_tree.scratch()
            shell = Shell(settings, brief, scratch)
            conversation = Conversation(brief, shell, note)
            with self._mcp_router.connect(Line(brief.tools, conversation.hooks.call_tool)) as bearer:
                launch = prepare_launch(program, settings, brief, scratch, self._mcp_router.url, bearer)
                if brief.drops_old_results and brief.memory:
                    with suppress(OSError, ValueError, KeyError):  # a transcript that cannot be read is let be
                        await asyncio.to_thread(claude_old_results.drop, launch.env, brief.memory[-1])
                async with aclosing(conversation.run(shell.install(launch), process_tree)) as events:
                    async for event in events:
                        yield event

    def _program(self) -> Path:
        if program := find_claude(self._settings):
            return program
        name = self._settings.claude_path or "claude"
        raise EngineFailure(f"The program {name} was not found: set POCKETCREW_CLAUDE_PATH to it.", passing=False)
