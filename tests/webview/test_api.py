import re
from dataclasses import replace

import pytest

from core.base.system import state_anchor
from core.control.actions.knowledge import wiki_acts
from core.team.messages import asks, mail, people_inbox
from core.team.workspace.workspaces import changing
from tests.webview.test_access import route_table


async def test_the_description_has_every_route_of_the_api(web):
    described = (await (await web.program()).get("/api/openapi.json")).json()
    listed = {(method.upper(), path) for path, item in described["paths"].items() for method in item}
    served = {(method, re.sub(r":\w+", "", path)) for method, path in route_table(web) if path.startswith("/api/")}
    assert served - listed == {("GET", "/api/openapi.json"), ("GET", "/api/{path}")}
    assert described["security"] == [{"token": []}]
    assert (await web.stranger().get("/healthz")).text == "ok"


async def test_a_program_files_reads_and_merges_an_issue(web, crew):
    await crew.start()
    client = await web.program()
    filed = await client.post(
        f"{web.api}/issues", json={"title": "Add alpha", "description": "please add alpha", "assignee": "builder"}
    )
    assert filed.json() == {"message": "Filed #1 Add alpha: with builder-1 (preparing).", "number": 1}
    await crew.ask("merge")
    (need,) = (await client.get(f"{web.api}/attention")).json()
    assert "+alpha" in (await client.get(f"{web.api}/issues/1/diff")).text
    decide = f"{web.api}/asks/{need['ask']['id']}/decision"

    assert (await client.post(decide, json={"token": "other", "choice": "yes"})).status_code == 400
    assert (await client.post(decide, json={"token": need["ask"]["token"], "choice": "diff"})).status_code == 400
    member = await web.program(await web.admit("Max", "member"))
    assert (await member.post(decide, json={"token": need["ask"]["token"], "choice": "yes"})).status_code == 403
    assert await asks.open_in(crew.workspace)
    assert (await client.post(decide, json={"token": need["ask"]["token"], "choice": "yes"})).is_success
    again = await client.post(decide, json={"token": need["ask"]["token"], "choice": "changes", "words": "No"})
    assert "already settled. Approved by the owner" in again.json()["error"]

    landed = (await crew.issue(status="done")).landed
    assert (await client.get(f"{web.api}/issues/1")).json()["landed"] == landed
    assert (await client.get(f"{web.api}/sources/shop")).json()["history"][0]["issue"] == 1
    calls = [
        each["done"]
        for turn in (await client.get(f"{web.api}/agents/builder-1/turns")).json()
        for each in turn["entries"]
    ]
    assert [call["tool"] for call in calls if call] == ["write_file", "submit_work"]


async def test_every_listing_answers(web, crew, office, at_hub):
    await office.command(f"/hub join {web.root}/hub")
    await office.command("/new Ours")
    await wiki_acts.save(crew.owner, crew.workspace, "Ours", "[[Ours]]")
    client, skipped = await web.program(), ("/changes", "/diff", "/kb/search", "{name:str}", "{path:str}")
    for method, path in route_table(web):
        if method == "GET" and path.startswith("/api/") and not path.endswith(skipped):
            address = re.sub(r"{\w+:int}", "1", path.replace("{workspace:int}", str(crew.workspace))).replace(
                "{name:str}", "ceo"
            )
            assert (await client.get(address, params={"title": "Ours"})).status_code == 200, path


async def test_bad_input_is_refused_by_name_and_changes_nothing(web):
    client = await web.program()
    for method, path, body, words in (
        ("POST", "/issues", {"titel": "x"}, "“title” is missing. “titel” is not a field here."),
        ("PUT", "/budgets", {"usd": [1], "issue": "x"}, "“issue” must be a whole number. “usd” must be a number."),
        ("PUT", "/budgets", {"per": "year"}, "“per” must be 'turn', 'issue', 'day', 'week' or 'month'."),
        ("PATCH", "/sources/shop", {"files": [1]}, "Each of “files” must be text."),
        ("POST", "/issues", {"title": "x", "priority": "urgent"}, "not a priority"),
        ("POST", "/issues", {"title": "x", "blockers": [10**30]}, "There is no issue"),
        ("POST", "/issues", [1], "must be a JSON object"),
        ("POST", "/agents", {"role": "Tech Lead", "grant": "nan"}, "not an amount"),
        ("POST", "/messages", {"text": " "}, "empty"),
        ("POST", "/messages", {"text": "hi", "to": "nobody"}, "Nobody called nobody"),
        ("POST", "/messages", {"text": "/stats"}, "Did you mean /status"),
        ("POST", "/sources", {"folder": "code"}, "whole path"),
        ("PATCH", "/sources/shop", {"check": "x" * 200_000}, "10,000 characters at most"),
        ("PATCH", "/sources/shop", {"teardown": "a\0b"}, "plain text"),
        ("PUT", "/seats", {"model": "m", "credits": "1,000"}, "“credits” must be a number."),
        ("PATCH", "", {"accent": "red;}"}, "not a colour"),
        ("GET", f"/issues/{10**30}", None, "There is no issue"),
        ("GET", "/issues?limit=0", None, "“limit” must be at least 1."),
        ("GET", "/kb/search?q=%00&limit=0", None, ""),
    ):
        answer = await client.request(method, web.api + path, json=body)
        assert 400 <= answer.status_code < 500 and words in answer.json()["error"], (path, answer.text)
    assert (await client.post(f"{web.api}/issues", content=b"{")).status_code == 400
    assert (await client.get(f"{web.api}/issues", params={"q": "\0 %"})).json() == []
    assert (await client.get(f"{web.api}/issues")).json() == []


async def test_the_board_filters_by_words_number_status_label_assignee_and_epic(web, office):
    client = await web.program()
    await office.hire("Tech Lead")
    for more in (
        {"title": "Spring sale", "epic": True, "plan": False, "assignee": "tech-lead"},
        {"title": "Banner at 100%", "parent": 1, "labels": ["needs design"], "priority": "high"},
        {"title": "Old banner"},
    ):
        await client.post(f"{web.api}/issues", json=more)
    await client.patch(f"{web.api}/issues/3", json={"status": "cancelled", "reason": "No"})

    async def listed(**wanted):
        page = await client.get(f"{web.base}/issues", params={"view": "list"} | wanted)
        return [int(number) for number in re.findall(r'href="/w/\d+/issues/(\d+)"', page.text)]

    assert await listed() == [2, 1, 3]
    assert await listed(q="BANN") == [2, 3]
    assert (
        await listed(q="%") == await listed(q="#2") == await listed(label="needs design") == await listed(epic=1) == [2]
    )
    assert await listed(status="open", q="banner") == await listed(priority="high") == [2]
    assert await listed(assignee="tech-lead") == await listed(view="epics") == [1]
    assert await listed(view="board", status="cancelled") == [3]


async def test_what_models_and_people_wrote_stays_text_on_every_page(web, crew, office):
    evil, client = '<img src=x onerror="1">', await web.program()
    await crew.owner.change(name=evil)
    await client.post(f"{web.api}/issues", json={"title": evil, "description": evil, "labels": [evil]})
    await client.post(f"{web.api}/issues/1/comments", json={"text": evil})
    await client.post(f"{web.api}/messages", json={"text": evil})
    await client.post(f"{web.api}/memory", json={"kind": "decision", "text": evil})
    await client.put(f"{web.api}/kb/page", json={"title": evil, "body": evil})
    await office.use("ceo", "ask_human", question=evil, options=[evil])
    for path in (
        "issues",
        "issues/1",
        "chat",
        "attention",
        "team/ceo",
        "kb",
        "kb/memory",
        "kb/page",
        "kb/edit",
        "kb/graph",
    ):
        page = await client.get(f"{web.base}/{path}", params={"title": evil})
        assert "&lt;img src=x" in page.text and "<img src=x" not in page.text, path


async def test_a_file_goes_with_a_message_to_the_agent_that_is_named(web, crew, office):
    await office.hire("scout")
    client = await web.program()
    stored = (await client.post(f"{web.api}/files?name=log.txt", content=b"boom")).json()["name"]
    await client.post(f"{web.api}/messages", json={"text": "@scout look", "attachments": [stored]})

    (sent,) = await mail.waiting((await crew.agent("scout")).id)
    assert sent.attachments.endswith(stored) and sent.person == crew.owner.id
    assert [each["attachments"] for each in (await client.get(f"{web.api}/messages")).json()] == [[stored]]
    assert (await (await web.program(await web.admit("Max", "owner"))).get(f"{web.api}/messages")).json() == []


async def test_letters_stay_unread_until_they_are_marked(web, crew, office):
    await office.use("ceo", "send_mail", to="person", body="All is well.")
    client = await web.program()
    assert "All is well." in (await client.get(f"{web.base}/attention")).text
    assert await people_inbox.count_unread(crew.workspace, crew.owner) == 1
    await client.post(f"{web.api}/inbox/read", json={"letter": (await client.get(f"{web.api}/inbox")).json()[0]["id"]})
    assert await people_inbox.count_unread(crew.workspace, crew.owner) == 0


async def test_a_sources_environment_is_set_from_its_page(web, crew):
    client, given = await web.program(), {"variables": ["KEY=one"], "ports": ["5433"], "squash": "false"}
    assert (await client.patch(f"{web.api}/sources/shop", json=given)).status_code == 200
    environment = (await crew.source.get(crew.source.id)).environment
    assert (environment.variables, environment.ports, environment.squash) == ({"KEY": "one"}, (5433,), False)


async def test_credits_may_be_typed_with_a_decimal_comma(web):
    client = await web.program()
    assert (await client.put(f"{web.api}/seats", json={"model": "scripted", "credits": "0,5"})).is_success
    assert (await client.post(f"{web.api}/agents", json={"role": "Tech Lead", "grant": "2,25"})).is_success
    hired = (await client.get(f"{web.api}/agents")).json()[-1]
    assert (hired["seat"], hired["grant"]) == (0.5, 2.25)


async def test_a_command_on_a_card_cannot_read_otherwise_than_it_runs(web, crew, office):
    await office.use("ceo", "ask_human", question="May I?")
    (ask,) = await asks.open_in(crew.workspace)
    async with changing(crew.workspace):
        await asks.redraw(ask, replace(ask.card, code="ls \u202e# ;mr"), asks_anew=False)
    assert "ls [U+202E]# ;mr" in (await (await web.program()).get(f"{web.base}/attention")).text


async def test_the_health_check_fails_while_the_state_folder_is_away(web, crew):
    home = crew.settings.home
    with state_anchor.anchored(home):
        moved = home.rename(home.with_name("elsewhere"))
        answer = await web.stranger().get("/healthz")
        with pytest.raises(ConnectionError):
            await crew.say("hello")
        moved.rename(home)
        assert answer.status_code == 503 and "moved or deleted" in answer.json()["error"]
        assert (await web.stranger().get("/healthz")).text == "ok"
