"""Answers one MCP request with the tools of one turn. Nothing is kept between requests."""

import logging
import uuid
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from core.base.engines.common.mcp_router import Line
from core.base.engines.common.protocol import Park, ToolCall, ToolResult, ToolSpec, no_such_tool
from core.base.system.refusal import Refusal

BODY_LIMIT = 4 * 1024 * 1024
# Claude Code would otherwise move a long result to a file outside the agent's views.
_WHOLE_RESULTS = {"anthropic/maxResultSizeChars": 500_000}

log = logging.getLogger(__name__)


async def answer(line: Line, scope: Any, receive: Any, send: Any) -> None:
    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_describe(tool) for tool in line.tools])

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        id_in_response = str((params.meta or {}).get("callId") or "")
        result = await _call(line, ToolCall(uuid.uuid4().hex, params.name, params.arguments or {}, id_in_response))
        shown = [types.ImageContent(data=each.as_base64, mime_type=each.media_type) for each in result.images]
        return types.CallToolResult(content=[types.TextContent(text=result.text), *shown], is_error=result.failed)

    server = Server("team", on_list_tools=list_tools, on_call_tool=call_tool)
    endpoint = StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, max_request_body_size=BODY_LIMIT
    )
    async with endpoint.run():
        await endpoint.handle_request(scope, receive, send)


def _describe(tool: ToolSpec) -> types.Tool:
    schema = {"type": "object"} | tool.parameters
    return types.Tool(name=tool.name, description=tool.description, input_schema=schema, _meta=_WHOLE_RESULTS)


async def _call(line: Line, call: ToolCall) -> ToolResult:
    if all(tool.name != call.name for tool in line.tools):
        return no_such_tool(call.name, (tool.name for tool in line.tools))
    try:
        return await line.call_tool(call)
    except Park:
        return ToolResult("This call waits for a person, and has not run. Repeat it when they allow it.", failed=True)
    except Refusal as refusal:
        return ToolResult(str(refusal), failed=True)
    except Exception:
        log.exception("The tool %s failed", call.name)
        return ToolResult("The tool failed inside pocketcrew.", failed=True)
