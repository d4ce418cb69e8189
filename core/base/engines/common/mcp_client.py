"""We are the client of a user's MCP server, so that its tools reach every engine as ours do."""

import asyncio
import base64
import json
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.base.engines.common.engine_process import program_environment
from core.base.engines.common.protocol import Image, ToolResult, ToolSpec
from core.base.sandbox.process_tree import new_process_tree
from core.base.system.network import is_loopback, ssl_context
from core.base.system.refusal import Refusal
from core.base.system.slow_work import require_no_transaction
from core.base.system.text_length import one_line

if TYPE_CHECKING:
    from mcp import Client

START_SECONDS = 120
MOST_TOOLS = 100

Start = Callable[[], AbstractAsyncContextManager[asyncio.subprocess.Process]]


@dataclass(frozen=True)
class Address:
    """A command that speaks over stdio, or one `http` address."""

    words: tuple[str, ...]
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Variables for a command, and headers for an address."""

    @property
    def is_web(self) -> bool:
        return self.words[0].startswith(("http://", "https://"))


class Connection:
    """Opened on first use, and kept until it is closed, since a server such as a browser has a state."""

    def __init__(self, state: Path, address: Address, start: Start | None = None) -> None:
        """`start` runs the address's command, which otherwise runs as the user's own."""
        self._state, self._address, self._start = state, address, start
        self._keeping: asyncio.Task[None] | None = None

    async def tools(self) -> list[ToolSpec]:
        found: list[ToolSpec] = []
        async with self._client(START_SECONDS) as client:
            page = await client.list_tools()
            while True:
                found += [_spec_of(each.name, each.description, each.input_schema) for each in page.tools]
                if not page.next_cursor or len(found) > MOST_TOOLS:
                    break
                page = await client.list_tools(cursor=page.next_cursor)
        if not 0 < len(found) <= MOST_TOOLS:
            raise Refusal(f"An MCP server must have 1 to {MOST_TOOLS} tools, and this one does not.")
        return found

    async def call(self, tool: str, arguments: dict[str, Any], seconds: float) -> ToolResult:
        async with self._client(seconds) as client:
            result = await client.call_tool(tool, arguments)
        texts = [each.text for each in result.content if each.type == "text"]
        shown = [Image(base64.b64decode(each.data), each.mime_type) for each in result.content if each.type == "image"]
        rest = json.dumps(result.structured_content) if result.structured_content else "It gave no text."
        return ToolResult("\n".join(texts) or rest, result.is_error, shown)

    async def aclose(self) -> None:
        if keeping := self._keeping:
            self._keeping = None
            keeping.cancel()
            await asyncio.gather(keeping, return_exceptions=True)

    @asynccontextmanager
    async def _client(self, seconds: float) -> AsyncIterator["Client"]:
        require_no_transaction("An MCP server")
        try:
            async with asyncio.timeout(seconds):
                if self._keeping is None or self._keeping.done():
                    self._opened: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
                    self._keeping = asyncio.create_task(self._keep())
                either: list[asyncio.Future[Any]] = [self._opened, self._keeping]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                if self._keeping.done():
                    self._keeping.result()
                yield self._opened.result()
        except Exception as error:
            await self.aclose()
            raise Refusal(f"The MCP server failed: {self._cause(error, seconds)}.") from None

    async def _keep(self) -> None:
        """The library's client must be left in the task that entered it."""
        mcp = await asyncio.to_thread(__import__, "mcp.client.streamable_http")
        async with AsyncExitStack() as stack:
            transport = await (self._over_http(stack) if self._address.is_web else self._over_stdio(stack))
            self._opened.set_result(await stack.enter_async_context(mcp.Client(transport)))
            await asyncio.get_running_loop().create_future()

    async def _over_http(self, stack: AsyncExitStack) -> Any:
        import httpx2
        from mcp.client.streamable_http import streamable_http_client

        url, headers = self._address.words[0], dict(self._address.secrets)
        client = httpx2.AsyncClient(headers=headers, timeout=None, verify=ssl_context(), trust_env=not is_loopback(url))
        return streamable_http_client(url, http_client=await stack.enter_async_context(client))

    async def _over_stdio(self, stack: AsyncExitStack) -> Any:
        from mcp import StdioServerParameters, stdio_client

        if self._start:
            from core.base.engines.common import mcp_pipes

            return mcp_pipes.transport(await stack.enter_async_context(self._start()))
        process_tree = await stack.enter_async_context(new_process_tree(self._state))
        env = program_environment("") | dict(self._address.secrets) | process_tree.mark
        command, *arguments = self._address.words
        server = StdioServerParameters(command=command, args=arguments, env=env, cwd=process_tree.scratch())
        return stdio_client(server, stack.enter_context(tempfile.TemporaryFile("w")))

    def _cause(self, error: BaseException, seconds: float) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        text = f"it did not answer in {seconds:g} seconds" if isinstance(error, TimeoutError) else str(error)
        for secret in filter(
            None, (*self._address.secrets.values(), self._address.words[0] if self._address.is_web else "")
        ):
            text = text.replace(secret, "[hidden]")
        return one_line(text, 300).rstrip(".") or type(error).__name__


def _spec_of(name: str, description: str | None, schema: dict[str, Any]) -> ToolSpec:
    """MCP lets a tool name no properties, and LM Studio and OpenAI then refuse the whole request."""
    return ToolSpec(name, description or "", schema | {"properties": schema.get("properties") or {}})
