import asyncio
import logging
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from core.base.engines.common.mcp_router import Line, McpRouter
from core.base.engines.common.protocol import ToolResult, ToolSpec
from core.base.system.refusal import Refusal
from webview.server import listen, serve

LIGHT_START = """
import asyncio, sys
sys.path.insert(0, sys.argv[1])
from core.base.engines.common.mcp_router import McpRouter
from webview.server import listen, serve

async def main():
    listener = listen("127.0.0.1", 0)
    assert "litestar" not in sys.modules and "uvicorn" not in sys.modules
    serving = asyncio.create_task(serve(listener, McpRouter("")))
    reader, writer = await asyncio.open_connection(*listener.getsockname())
    writer.write(b"POST /mcp HTTP/1.0\\r\\n\\r\\n")
    assert b" 401 " in await reader.readline() and "mcp" not in sys.modules

asyncio.run(main())
"""


class EchoHost:
    def __init__(self):
        self.calls = []

    async def __call__(self, call):
        self.calls.append(call)
        if "crash" in call.arguments:
            raise RuntimeError("inner detail")
        return ToolResult(f"{call.name} {dict(call.arguments)}", failed=not call.arguments)


def line_with(tool):
    return Line([ToolSpec(tool, "A tool.", {"type": "object"})], EchoHost())


@pytest.fixture
def mcp_router():
    return McpRouter("")


@pytest.fixture
async def client(mcp_router):
    listener = listen("127.0.0.1", 0)
    serving = asyncio.create_task(serve(listener, mcp_router))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    async with httpx.AsyncClient(base_url=address, trust_env=False, timeout=60) as client:
        yield client
    serving.cancel()
    with suppress(asyncio.CancelledError):
        await serving


async def rpc(client, bearer, method, **params):
    headers = {"Authorization": f"Bearer {bearer}", "Accept": "application/json, text/event-stream"}
    return await client.post(
        "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers=headers
    )


async def call(client, bearer, name, **arguments):
    result = (await rpc(client, bearer, "tools/call", name=name, arguments=arguments)).json()["result"]
    return result["content"][0]["text"], result.get("isError", False)


async def test_each_bearer_reaches_only_its_own_tools(client, mcp_router):
    ceo, builder = line_with("spawn_agent"), line_with("submit_work")
    with mcp_router.connect(ceo), mcp_router.connect(builder) as bearer:
        tools = (await rpc(client, bearer, "tools/list")).json()["result"]["tools"]
        assert [tool["name"] for tool in tools] == ["submit_work"]
        assert await call(client, bearer, "submit_work", summary="é") == ("submit_work {'summary': 'é'}", False)
        assert await call(client, bearer, "submit_work") == ("submit_work {}", True)
        refusal = "You have no tool called spawn_agent. Yours are submit_work."
        assert await call(client, bearer, "spawn_agent") == (refusal, True)
    assert len({call.key for call in builder.call_tool.calls}) == 2
    assert not ceo.call_tool.calls


async def test_a_missing_wrong_or_ended_bearer_is_refused(client, mcp_router):
    with mcp_router.connect(line_with("tool")) as ended:
        assert (await client.post("/mcp", json={})).status_code == 401
        assert (await rpc(client, "wrong", "tools/list")).status_code == 401
    assert (await rpc(client, ended, "tools/list")).status_code == 401


async def test_an_oversized_body_is_refused(client, mcp_router):
    line = line_with("tool")
    with mcp_router.connect(line) as bearer:
        response = await rpc(client, bearer, "tools/call", name="tool", arguments={"text": "x" * 5_000_000})
    assert (response.status_code, line.call_tool.calls) == (413, [])


async def test_a_crash_in_a_tool_is_logged_and_not_shown(client, mcp_router, caplog):
    with mcp_router.connect(line_with("tool")) as bearer:
        assert await call(client, bearer, "tool", crash=True) == ("The tool failed inside pocketcrew.", True)
    assert "inner detail" in caplog.text


async def test_serving_logs_nothing_and_leaves_signals_and_logging_alone(mcp_router, caplog):
    caplog.set_level(logging.INFO)
    before = signal.getsignal(signal.SIGTERM), list(logging.root.handlers)
    listener = listen("127.0.0.1", 0)
    port = listener.getsockname()[1]
    serving = asyncio.create_task(serve(listener, mcp_router))
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client:
        assert (await client.get("/healthz")).text == "ok"
        with mcp_router.connect(line_with("tool")) as bearer:
            await call(client, bearer, "tool")
        assert (signal.getsignal(signal.SIGTERM), logging.root.handlers) == before
        serving.cancel()
        with pytest.raises(asyncio.CancelledError):
            await serving
    assert not [record for record in caplog.records if not record.name.startswith("httpx")]
    listen("127.0.0.1", port).close()


def test_heavy_libraries_load_only_when_needed():
    subprocess.run([sys.executable, "-I", "-c", LIGHT_START, Path(__file__).parents[2]], check=True)


def test_a_busy_port_is_one_sentence():
    with listen("127.0.0.1", 0) as first, pytest.raises(Refusal, match=r"is in use.*POCKETCREW_PORT"):
        listen(*first.getsockname())
