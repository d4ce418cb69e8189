"""JSON that is nested too deep is the sender's fault, wherever it arrives."""

import pytest

from tests.fakes.model import Call
from tests.fakes.scripts import in_order
from tests.webview.test_access import filled, route_table
from tests.webview.test_server import client, line_with, mcp_router  # noqa: F401

DEPTHS = (300, 900, 2000, 100_000)
JSON = {"Content-Type": "application/json"}


def nested(depth):
    return "[" * depth + "]" * depth


def bodies(depth):
    return nested(depth), f'{{"text": {nested(depth)}}}', '{"name":' * depth + "1" + "}" * depth


@pytest.mark.parametrize("depth", DEPTHS)
async def test_no_route_of_the_api_fails_on_it(web, crew, depth):
    program = await web.program()
    for method, path in route_table(web):
        for body in bodies(depth) if method != "GET" and path != "/sign-in" else ():
            answer = await program.request(method, filled(path, crew.workspace, 99), content=body, headers=JSON)
            assert answer.status_code < 500, (method, path, answer.text)

    answer = await program.post(f"{web.api}/issues", content=bodies(2000)[1], headers=JSON)
    assert (answer.status_code, answer.json()) == (400, {"error": "That JSON is nested too deep."})


@pytest.mark.parametrize("depth", DEPTHS)
async def test_nor_does_the_sign_in(web, depth):
    for body in bodies(depth):
        for sent in ({"content": body, "headers": JSON}, {"data": {"code": body}}, {"data": {"telegram": body}}):
            assert 400 <= (await web.stranger().post("/sign-in", **sent)).status_code < 500


@pytest.mark.parametrize("depth", DEPTHS)
async def test_nor_does_the_hub(at_hub, web, depth):
    ann = await at_hub("ann")
    for route in ("register", "send", "ack", "receipts"):
        for body in bodies(depth):
            answer = await ann.http.post(f"/hub/api/{route}", content=body, headers=JSON)
            assert answer.status_code == 422 and "recursion limit" in answer.json()["detail"]


@pytest.mark.parametrize("depth", DEPTHS)
async def test_nor_does_the_endpoint_of_engines(client, mcp_router, depth):  # noqa: F811
    call = '{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "look", "arguments": %s}}'
    with mcp_router.connect(line_with("look")) as bearer:
        headers = JSON | {"Authorization": f"Bearer {bearer}", "Accept": "application/json, text/event-stream"}
        for body in (nested(depth), call % bodies(depth)[1]):
            answer = await client.post("/mcp", content=body, headers=headers)
            assert answer.status_code == 400 and answer.json()["error"]["message"] == "Parse error"


@pytest.mark.parametrize("depth", DEPTHS)
async def test_a_model_that_writes_it_is_told_so_and_goes_on(crew, depth):
    crew.cast.ceo = in_order(Call("read_file", f'{{"path": {nested(depth)}}}'))
    await crew.start()
    await crew.say("look")
    await crew.idle()
    assert "called wrongly" in crew.results("ceo")[0] and await crew.events("trouble") == []
