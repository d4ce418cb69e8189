import hashlib
import hmac
import json
import re
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from litestar.routes import HTTPRoute

from core.base.engines.common.mcp_router import McpRouter
from core.base.store.database import fetch
from core.base.store.rows import now
from core.base.system.settings import with_values
from core.control.actions.admin import workspace_acts
from core.team.workspace import attachment_files, people, web_keys
from core.team.workspace.workspaces import Workspace
from tests.test_workspaces_apart import Elsewhere
from webview.access.sign_in_limit import MOST_FAILURES
from webview.app import create_app

FOR_ANYONE = re.compile(r"/healthz|/sign-in|/manifest\.webmanifest|/static/.*")
WITH_ITS_OWN_KEY = re.compile(r"/mcp|/hooks/.*")
TOKEN = "123456:telegram-token-of-this-test"


def route_table(web):
    """Each method of each route, as Litestar has them."""
    for route in create_app(McpRouter(""), web.site).routes:
        methods = route.methods - {"OPTIONS"} if isinstance(route, HTTPRoute) else {"POST"}
        yield from ((method, route.path) for method in sorted(methods))


def filled(path, workspace, number=1, name="ceo"):
    path = path.replace("{workspace:int}", str(workspace))
    return re.sub(r"{\w+:\w+}", name, re.sub(r"{\w+:int}", str(number), path))


async def statuses(client, routes, *filling):
    return {
        (method, path): (await client.request(method, filled(path, *filling), json={})).status_code
        for method, path in routes
    }


async def test_every_route_refuses_a_stranger_although_they_call_from_this_machine(web, crew):
    routes = [each for each in route_table(web) if not FOR_ANYONE.fullmatch(each[1])]
    ours = [each for each in routes if not WITH_ITS_OWN_KEY.fullmatch(each[1])]
    tunnelled = web.stranger(**{"X-Forwarded-For": "127.0.0.1"})

    assert len(ours) > 80
    assert await statuses(tunnelled, ours, crew.workspace) == dict.fromkeys(ours, 401)
    assert set((await statuses(tunnelled, set(routes) - set(ours), crew.workspace)).values()) <= {401, 404}


@pytest.mark.parametrize("way_in", ["program", "signed_in"])
async def test_every_route_of_a_workspace_refuses_the_owner_of_another(web, crew, way_in):
    outsider = await web.admit("Bob", "owner", (await workspace_acts.create_workspace(crew.owner, "other")).facts.id)
    client = await getattr(web, way_in)(outsider)
    guarded = [each for each in route_table(web) if not FOR_ANYONE.fullmatch(each[1])]
    routes = [each for each in guarded if "{workspace:" in each[1]]

    assert await statuses(client, routes, crew.workspace) == dict.fromkeys(routes, 403)
    others = {path for _, path in guarded if "{workspace:" not in path and not WITH_ITS_OWN_KEY.fullmatch(path)}
    assert {path for path in others if not path.startswith("/api/me/")} == {
        *("/", "/api", "/api/openapi.json", "/api/{path:str}", "/api/workspaces")
    }
    assert [each["name"] for each in (await client.get("/api/workspaces")).json()] == ["other"]
    assert (
        (await client.get("/", params={"w": crew.workspace}))
        .headers["location"]
        .startswith(f"/w/{crew.workspace + 1}/")
    )


async def test_no_route_reaches_another_workspace_by_its_names_and_numbers(web, crew, tmp_path):
    await (elsewhere := Elsewhere()).fill(crew, tmp_path)
    client, shown = await web.program(await web.admit("Bob", "owner")), []
    bodies = [{}, {"token": "", "choice": "yes"}, {"text": "x"}, {"to": "zed", "text": "x"}, {"letter": 1}]
    bodies += [
        {"text": "x", "attachments": [attachment_files.name_of(elsewhere.file)]},
        {"paused": True},
        {"role": "viewer"},
    ]
    for method, path in route_table(web):
        if "{workspace:" in path and not path.endswith("/changes"):
            for number in {1, 9, elsewhere.ask} if path.count(":int") > 1 else {1}:
                address = filled(
                    path.replace("{folder:str}/{name:str}", attachment_files.name_of(elsewhere.file)),
                    crew.workspace,
                    number,
                    "zed",
                )
                for body in bodies if method != "GET" else [None]:
                    answer = await client.request(method, address, params={"title": "zed", "q": "zed"}, json=body)
                    assert answer.status_code < 500, (method, path, answer.text)
                    shown.append(answer.text)

    await elsewhere.assert_untouched("".join(shown))


async def test_a_viewer_changes_nothing_and_reads_no_conversation(web, crew, office):
    await office.hire_team()
    await office.command("/new Ours")
    await crew.say("A private word")
    viewer = await web.program(await web.admit("Vera", "viewer"))
    acts = {
        "PATCH ": {"name": "mine"},
        "POST /pause": {},
        "POST /agents": {"role": "builder"},
        "PATCH /agents/backend": {"under": "ceo"},
        "DELETE /agents/backend": {},
        "GET /agents/ceo/turns": None,
        "POST /messages": {"text": "hello"},
        "POST /files?name=a.txt": {},
        "POST /speech/transcribe": {},
        "POST /speech/speak": {"text": "hello"},
        "POST /issues": {"title": "Mine"},
        "PATCH /issues/1": {"priority": "high"},
        "POST /issues/1/comments": {"text": "Hm"},
        "POST /sources": {"folder": "/etc"},
        "PATCH /sources/shop": {"check": "true"},
        "PUT /kb/page": {"title": "Mine", "body": "x"},
        "POST /memory": {"kind": "decision", "text": "x"},
        "PUT /roles": {"name": "builder", "model": "x"},
        "PUT /people/1": {"role": "viewer"},
    }
    for act, body in acts.items():
        method, _, path = act.partition(" ")
        assert (await viewer.request(method, web.api + path, json=body)).status_code == 403, act
    for path in (f"{web.base}/team/ceo", f"{web.base}/chat", f"{web.api}/messages"):
        assert (read := await viewer.get(path)).status_code == 200 and "A private word" not in read.text


async def test_a_link_survives_its_preview_and_works_once(web):
    link, second = await web.link(), web.stranger()
    code = link.partition("code=")[2]

    assert (await web.stranger().get(link)).status_code == 200
    first = await web.entered(code)
    assert (await first.get("/api/workspaces")).status_code == 200
    assert "has been used" in (await second.post("/sign-in", data={"code": code})).text
    assert (await second.get("/api/workspaces")).status_code == 401
    assert (await first.post("/sign-in", data={"code": code})).json()["session"] == "", "tapping it again does no harm"
    assert code not in str(await fetch("SELECT * FROM web_key"))


async def test_a_pasted_link_signs_in_too(web):
    client = web.stranger()
    assert (await client.post("/sign-in", data={"code": f" {await web.link()}&w=1\n"})).json()["session"]


async def test_links_and_idle_sessions_lapse_and_tokens_do_not(web):
    link, session, program = await web.link(), await web.signed_in(), await web.program()
    await fetch("UPDATE web_key SET used = used - interval '11 minutes'")
    assert (await web.stranger().post("/sign-in", data={"code": link})).status_code == 401
    assert (await session.get("/api/workspaces")).status_code == 200

    await fetch("UPDATE web_key SET used = used - interval '31 days'")
    assert (await session.get("/api/workspaces")).status_code == 401
    assert (await program.get("/api/workspaces")).status_code == 200


async def test_no_kind_of_key_passes_for_another(web, crew):
    link, token = await web_keys.issue(crew.owner, "link"), await web_keys.issue(crew.owner, "token", "ci")
    assert (await web.stranger(Authorization=f"Bearer {link}").get("/api/workspaces")).status_code == 401
    assert (await web.stranger().post("/sign-in", data={"code": token})).status_code == 401


async def test_a_token_works_until_it_is_revoked_and_makes_no_other_key(web):
    session = await web.signed_in()
    secret = (await session.post("/api/me/tokens", json={"name": "ci"})).json()["secret"]
    program = web.stranger(Authorization=f"Bearer {secret}")
    for path, body in (
        ("/api/me/tokens", {"name": "more"}),
        ("/api/me/links", {}),
        (f"{web.api}/invitations", {"role": "owner"}),
        *((f"{web.api}/messages", {"text": command}) for command in ("/web", "/link", "/INVITE owner")),
    ):
        assert "A token cannot" in (await program.post(path, json=body)).json()["error"]
    number = next(key["id"] for key in (await program.get("/api/me/keys")).json() if key["name"] == "ci")

    assert (await (await web.signed_in(await web.admit("Bob", "owner"))).delete(f"/api/me/keys/{number}")).is_error
    assert (await session.delete(f"/api/me/keys/{number}")).is_success
    assert (await program.get("/api/workspaces")).status_code == 401


async def test_losing_a_role_ends_an_open_stream(web, crew, office):
    client = await web.signed_in(bob := await web.admit("Bob", "member"))
    async with client.stream("GET", f"{web.api}/changes") as stream:
        events = (line async for line in stream.aiter_lines() if line.startswith("event:"))
        assert await anext(events) == "event: ready"
        await office.hire("scout")
        assert await anext(events) == "event: changed"
        await office.command(f"/people {bob.id} remove")
        assert [line async for line in events] in ([], ["event: changed"])
    assert (await client.get(f"{web.base}/team")).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://evil.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
async def test_another_site_cannot_act_even_with_a_session(web, crew, headers):
    client = await web.signed_in()
    assert (await client.post(f"{web.api}/pause", headers=headers)).status_code == 403
    assert not (await Workspace.get(crew.workspace)).paused
    assert "access-control-allow-origin" not in (await client.options(f"{web.api}/pause", headers=headers)).headers
    assert (await client.post(f"{web.api}/pause", headers={"Origin": web.root})).status_code == 200


async def test_only_our_own_names_are_answered(web, crew):
    crew.settings = with_values(crew.settings, {"web_url": "https://Crew.Example.com/"})
    await web.restart()
    client = await web.program()
    hosts = {
        "crew.example.com": 200,
        "localhost:1": 200,
        "[::1]:7": 200,
        "evil.example": 403,
        "127.0.0.1.evil.example": 403,
        "[": 403,
    }
    assert {host: (await client.get("/api/workspaces", headers={"Host": host})).status_code for host in hosts} == hosts
    assert "POCKETCREW_WEB_URL" in (await client.get("/sign-in", headers={"Host": "evil.example"})).text


async def test_failed_tries_are_limited_for_each_caller_and_spare_open_sessions(web):
    session, guesser = await web.signed_in(), web.stranger(**{"X-Forwarded-For": "10.0.0.9, 100.64.0.1"})
    for _ in range(MOST_FAILURES):
        assert (await guesser.post("/sign-in", data={"code": "guess"})).status_code == 401

    assert (await guesser.post("/sign-in", data={"code": await web.link()})).status_code == 429
    assert (await guesser.get("/api/workspaces", headers={"Authorization": "Bearer guess"})).status_code == 429
    assert (await session.get("/api/workspaces", headers={"X-Forwarded-For": "100.64.0.1"})).status_code == 200
    await web.signed_in()


async def test_bodies_past_their_limits_are_refused(web, crew):
    client = await web.program()
    assert (await client.post(f"{web.api}/messages", json={"text": "x" * 5_000_000})).status_code == 413
    assert (await web.stranger().post("/sign-in", data={"code": "x" * 20_000})).status_code == 413

    async def endless():
        for _ in range(51):
            yield bytes(10**6)

    assert (await client.post(f"{web.api}/files?name=big.bin", content=endless())).status_code == 413
    assert list(attachment_files.folder_of(crew.settings.home, crew.workspace).iterdir()) == []


async def test_pages_allow_no_script_but_ours_and_files_come_as_downloads(web):
    client = await web.program()
    for path in (f"{web.base}/team", "/sign-in", "/nowhere"):
        policy = (await client.get(path)).headers["content-security-policy"]
        assert "script-src 'self';" in policy and "unsafe" not in policy and "frame-ancestors 'none'" in policy
    for name, kind in (
        ("page.html", "application/octet-stream"),
        ("a.svg", "application/octet-stream"),
        ("ü.PNG", "image/png"),
    ):
        stored = (await client.post(f"{web.api}/files", params={"name": f"../{name}"}, content=b"<script>")).json()
        file = await client.get(f"{web.api}/files/{stored['name']}")
        assert (file.content, file.headers["content-type"]) == (b"<script>", kind)
        assert (
            file.headers["content-disposition"].startswith("attachment")
            and "sandbox" in file.headers["content-security-policy"]
        )
    assert (await client.post(f"{web.api}/messages", json={"attachments": ["../../config.toml"]})).status_code == 400


def launch_data(account, token=TOKEN, age=timedelta()):
    """As https://core.telegram.org/bots/webapps#validating-data-received-via-the-mini-app describes it."""
    fields = {"auth_date": int((now() - age).timestamp()), "query_id": "AAH", "signature": "ed25519"}
    fields["user"] = json.dumps({"id": account, "first_name": "Ånn & co"}, ensure_ascii=False)
    key = hmac.new(b"WebAppData", token.encode(), hashlib.sha256).digest()
    text = "\n".join(f"{name}={value}" for name, value in fields.items())
    return urlencode(fields | {"hash": hmac.new(key, text.encode(), hashlib.sha256).hexdigest()})


async def test_the_mini_app_admits_only_a_known_person_whom_telegram_has_just_vouched_for(web, crew, browser):
    await people.admit_only_listed("telegram", ["4242"])
    assert (await web.stranger().post("/sign-in", data={"telegram": launch_data(4242, "")})).status_code == 401
    crew.settings = with_values(crew.settings, {"telegram_token": TOKEN})
    await web.restart()
    for forged in (
        launch_data(777),
        launch_data(777).replace("777", "4242"),
        launch_data(4242, "1:another-bot"),
        launch_data(4242, age=timedelta(minutes=11)),
        "hash=ü&user=",
    ):
        assert (await web.stranger().post("/sign-in", data={"telegram": forged})).status_code == 401

    await browser.launch(is_whole=True)
    tab = await browser.open(f"{web.root}/sign-in#{urlencode({'tgWebAppData': launch_data(4242)})}&tgWebAppVersion=9.0")
    await tab.shows("1 agent")
    tab.assert_clean()
