"""A merge card's commit, running in the sandbox, as a browser gets it."""

import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Runner
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, with_values
from core.control.actions.delivery import preview_acts
from core.team.workspace import web_keys
from tests.bot.chat.conversation_waits import button, seen
from tests.crew import ANN
from tests.waiting import eventually
from webview.previews import origins

SERVE = "python3 app.py"


async def to_card(crew, web, command=SERVE, **settings):
    crew.repository.commit({"app.py": Path(__file__).with_name("previewed_app.py").read_text()})
    await preview_acts.set_command(crew.owner, crew.source, command)
    await crew.start(**settings)
    web.runner = crew.machine.runner
    await web.restart()
    return await crew.to_card("alpha")


async def address_of(web, client, ask):
    async def ready():
        answer = (await client.post(f"{web.api}/previews/{ask.id}")).json()
        return answer.get("error") or answer["address"]

    return await eventually(ready, "the preview to start")


async def visit(web, address):
    """As a browser does for a name that leads to this machine."""
    parts = urlsplit(address)
    client = web.stranger(Host=parts.netloc)
    client.base_url = f"http://127.0.0.1:{parts.port}"
    await client.get(f"{parts.path}?{parts.query}")
    return client


def checkouts(crew):
    return list(crew.settings.home.glob("issues/*/preview-*"))


async def test_one_tap_opens_the_commit_on_an_origin_that_has_no_part_in_the_sign_in_and_another_undoes_it(
    web, browser, crew
):
    ask = await to_card(crew, web)
    await browser.launch(is_whole=True)
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/attention")
    await tab.press("Preview")
    await tab.shows("reload: HELLO")
    await tab.shows("alpha", "h1")
    origin = tab.page.url.rstrip("/")
    assert re.fullmatch(r"http://p\w+\.localhost:\d+", origin)
    assert await tab.page.evaluate("fetch('/old').then((answer) => answer.url)") == f"{origin}/"

    cookies = "cart=3\npocketcrew_preview=other"
    await tab.page.evaluate("(body) => fetch('/', { method: 'POST', body })", cookies)
    assert await tab.page.evaluate("fetch('/cookies').then((answer) => answer.text())") == "cart=3"
    decision = {"token": ask.token, "choice": "merge"}
    await tab.page.evaluate(
        "([to, body]) => fetch(to, { method: 'POST', mode: 'no-cors', credentials: 'include', body }).catch(() => {})",
        [f"{web.root}{web.api}/asks/{ask.id}/decision", str(decision).replace("'", '"')],
    )
    assert await tab.page.evaluate("localStorage.length") == 0
    assert (await crew.issue()).step == "approval"
    [claim] = [each for each in crew.settings.home.glob("ports/*") if "preview-" in str(each.readlink())]
    with socket.create_server(("127.0.0.1", int(claim.name))):
        pass  # nothing listens there, where anyone on this machine could reach it

    await crew.answer(ask, "merge")
    await eventually(lambda: not checkouts(crew), "the preview to be removed")
    await tab.page.reload()
    await tab.shows("This preview has stopped")

    await crew.issue(status="done", step="")
    await tab.go(f"{web.base}/issues/1")
    await tab.press("Undo")
    await tab.shows("Undo: #2")
    await tab.picture("undo")


async def test_only_a_member_gets_in_and_only_while_signed_in(web, crew):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ask = await to_card(crew, web, preview_url=f"http://preview.test:{port}", preview_port=str(port))
    assert "member" in await address_of(web, await web.signed_in(await web.admit("Vic", "viewer")), ask)
    address = await address_of(web, await web.signed_in(), ask)
    mine, second = await visit(web, address), await visit(web, address)
    assert "alpha" in (await mine.get("/")).text and (await second.get("/")).status_code == 401
    for header in ({"Origin": "http://other.test"}, {"Service-Worker": "script"}, {"Host": f"127.0.0.1:{port}"}):
        assert (await mine.get("/", headers=header)).status_code in (403, 421)
    await web_keys.sign_out_everywhere(crew.owner)
    assert (await mine.get("/")).status_code == 401


async def test_a_failure_is_told_and_previews_give_way_and_stop_when_idle(web, crew):
    first = await to_card(crew, web, "echo no such script; exit 3", previews_at_once="1", preview_idle_seconds="3")
    second, client = await crew.to_card("beta"), await web.program()
    assert "exited with code 3:\nno such script" in await address_of(web, client, first)
    await client.patch(f"{web.api}/sources/shop", json={"preview": f"touch alpha.txt; {SERVE}"})
    earlier = await visit(web, await address_of(web, client, first))
    assert (await earlier.get("/")).status_code == 200
    later = await visit(web, await address_of(web, client, second))
    assert [(await each.get("/")).status_code for each in (earlier, later)] == [401, 200]
    assert [each.name for each in checkouts(crew)] == [f"preview-{second.id}"]
    await eventually(lambda: not checkouts(crew), "the idle preview to stop")


async def test_the_button_in_chat_gives_a_link_that_signs_in_and_leads_to_the_preview(either, web, crew, unpaced):
    await crew.start()
    ask = await crew.to_card("alpha")
    assert "Preview" not in [option.label for option in ask.card.options]
    await preview_acts.set_command(crew.owner, crew.source, SERVE)
    either.press(ANN, await seen(either, ANN, button("Preview")), "Preview")
    text = (await seen(either, ANN, "It starts a preview of #1")).text
    link = httpx.URL(re.search(r"http://\S+&preview=\d+", text)[0])
    entered = await web.stranger().post("/sign-in", data=dict(link.params))
    assert entered.json()["address"] == f"{web.base}/previews/{ask.id}"


async def test_over_https_there_is_no_cookie_either(web, crew):
    crew.settings = with_values(crew.settings, {"web_url": "https://crew.example.com"})
    await web.restart()
    client = web.stranger(Host="crew.example.com", Origin="https://crew.example.com")
    entered = await client.post("/sign-in", data={"code": await web_keys.issue(crew.owner, "link")})
    assert entered.json()["session"] and "set-cookie" not in entered.headers


@pytest.mark.parametrize(
    ("web_origin", "previews", "problem"),
    [
        ("https://desk.tail12.ts.net", "http://100.64.0.7:7458", ""),
        ("https://crew.example.com", "https://*.preview.example.com", ""),
        ("https://desk.tail12.ts.net", "https://desk.tail12.ts.net:8443", "would share its cookies"),
        ("http://crew.example.com", "http://preview.example.com", ""),
        ("http://127.0.0.1:7457", "http://127.0.0.1:7458", "would share its cookies"),
        ("http://192.168.1.5:7457", "", "no address"),
    ],
)
def test_no_preview_is_shown_where_it_would_share_cookies_with_the_web_view(tmp_path, web_origin, previews, problem):
    machine = Machine(Settings(home=tmp_path, preview_url=previews, preview_port=7458), Runner(tmp_path))
    if problem:
        with pytest.raises(Refusal, match=problem):
            origins.pattern(machine, web_origin)
    else:
        assert origins.pattern(machine, web_origin) == previews
