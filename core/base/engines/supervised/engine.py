"""The engine around a supervised program: one process a turn, in an empty folder, with our tools over MCP."""

from collections.abc import AsyncGenerator, Callable
from contextlib import AbstractAsyncContextManager, aclosing, closing
from dataclasses import dataclass
from pathlib import Path

from core.base.engines.common.mcp_router import Line, McpRouter
from core.base.engines.common.protocol import Brief, EngineEvent
from core.base.engines.supervised.supervision import Program, Supervisor
from core.base.sandbox.process_tree import ProcessTree, new_process_tree
from core.base.system.settings import Settings

TOOLS_NOTE = """

# Tools

Do everything with the tools of the MCP server "team". Only they reach the folders named above, and relative paths \
start in your working folder. The program that you run in is in another, empty folder, and its own file and shell \
tools are refused. The answer to a question that you put to the person comes later, as mail."""


@dataclass(frozen=True)
class ProgramSetup:
    """What a program is started with."""

    settings: Settings
    brief: Brief
    process_tree: ProcessTree
    supervisor: Supervisor
    tools_url: str
    bearer: str

    @property
    def instructions(self) -> str:
        return self.brief.instructions + TOOLS_NOTE

    @property
    def folder(self) -> Path:
        """Not the clone, where a builder could plant settings, hooks or plugins for the program to load."""
        (folder := self.settings.home / "empty").mkdir(mode=0o700, exist_ok=True)
        return folder


Start = Callable[[ProgramSetup], AbstractAsyncContextManager[Program]]


class SupervisedEngine:
    def __init__(self, settings: Settings, mcp_router: McpRouter, start: Start) -> None:
        self._settings, self._mcp_router, self._start = settings, mcp_router, start

    async def run(self, brief: Brief) -> AsyncGenerator[EngineEvent, None]:
        await brief.turn.pass_gate()
        supervisor = Supervisor(brief)
        with self._mcp_router.connect(Line(brief.tools, supervisor.call_tool)) as bearer, closing(supervisor):
            async with new_process_tree(self._settings.home) as process_tree:
                setup = ProgramSetup(self._settings, brief, process_tree, supervisor, self._mcp_router.url, bearer)
                async with self._start(setup) as program, aclosing(supervisor.run(program)) as events:
                    async for event in events:
                        yield event
