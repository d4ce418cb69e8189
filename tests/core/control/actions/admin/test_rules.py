"""Modes, rules, the allow-list and further MCP servers, as a builder and a scout meet them."""

import sys

import pytest

from core.base.engines.common.mcp_client import Address
from core.base.engines.common.protocol import Park
from core.base.sandbox.machine import start_machine
from core.base.system.refusal import Refusal
from core.base.system.settings import with_values
from core.control.actions import ask_effects
from core.control.actions.admin import mcp_acts
from core.control.reports import rule_reports
from core.team.workspace.people import Membership, Person
from core.work.issues import issue_moves
from core.work.repositories import folders
from tests.engines import put_on
from tests.fakes.model import Call
from tests.fakes.scripts import in_order
from tests.fakes.site import Site
from tests.paths import FAKES
from tests.waiting import eventually

NOTES = Address((sys.executable, str(FAKES / "notes_server.py")), {"NOTES_TOKEN": "mine"})


@pytest.fixture
def site():
    with Site({"/": "<h1>Docs</h1><script>hidden()</script><p>welcome</p>"}) as site:
        yield site


@pytest.fixture
def with_mode(office, crew):
    """Gives backend, who is under tech-lead, an issue and a folder, with that mode in the settings."""

    async def prepare(mode="sandbox"):
        crew.settings = with_values(crew.settings, {"permissions": mode})
        office.machine = await start_machine(crew.settings)
        await office.hire_team()
        await office.command("/new Add alpha")
        await office.command("/assign 1 backend")
        await issue_moves.set_step(issue := await office.issue(1), "building")
        await (await crew.agent("backend")).change(issue=issue.id)
        folders.checkout(crew.settings.home, issue, crew.source, "builder").mkdir(parents=True)

    return prepare


async def test_a_mode_narrows_all_beneath_it_at_once_and_cannot_be_widened_there(office, crew, with_mode):
    await with_mode("trust")
    (secret := crew.settings.home / "secret").write_text("hush")
    async with office.turn("backend") as backend:
        assert "hush" in await backend("run_command", command=f"cat {secret}")
        await office.command("/mode tech-lead sandbox")
        assert "No such file" in await backend("run_command", command=f"cat {secret}")
        with pytest.raises(Refusal, match="tech-lead has sandbox"):
            await office.command("/mode backend trust")
        await office.command("/mode ask")
        with pytest.raises(Park):
            await backend("run_command", command="true")
    await office.command("/mode ceo default")
    assert (await office.command("/mode")).startswith("ceo: trust\ntech-lead: sandbox\nbackend: sandbox")


async def test_a_manager_cannot_move_an_agent_out_from_under_its_mode(office, with_mode):
    await with_mode()
    await office.command("/mode tech-lead ask")
    assert "Error" not in await office.use("ceo", "change_agent", name="frontend", under="ceo")
    assert "frontend is in ask mode" in await office.command("/mode frontend")
    with pytest.raises(Refusal, match="POCKETCREW_PERMISSIONS has sandbox"):
        await office.command("/mode frontend trust")


@pytest.mark.parametrize("command", ["/mode ceo ask", "/allow pytest", "/deny host docs.test"])
async def test_only_an_owner_changes_permissions(office, crew, command):
    await Membership.add(person=(bo := await Person.add(name="Bo")).id, workspace=crew.workspace, role="approver")
    with pytest.raises(Refusal, match="owner role"):
        await office.command(command, bo)


async def test_a_rule_for_a_command_covers_no_second_one_and_can_be_revoked(office, with_mode):
    await with_mode("ask")
    async with office.turn("backend") as backend:
        with pytest.raises(Park):
            await backend("run_command", command="echo hi")
        assert "Rule 1: Allow commands that start with echo" in await office.command("/allow echo")
        assert await office.cards("permission") == []
        assert "code 0:\nhi" in await backend("run_command", command="echo hi")
        with pytest.raises(Park):
            await backend("run_command", command="echo hi; id")
        await office.command("/allowed forget 1")
        with pytest.raises(Park):
            await backend("run_command", command="echo hi")


async def test_a_denial_holds_in_every_mode_and_beats_a_yes(office, with_mode):
    await with_mode("trust")
    await office.command("/allow touch")
    await office.command("/deny touch x")
    async with office.turn("backend") as backend:
        assert "rule denies `touch x`" in await backend("run_command", command="true && touch x")
        assert "rule denies `touch x`" in await backend("watch", kind="command", target="touch x")
        assert not (backend.context.views.cwd / "x").exists()
    assert "2. Deny commands that start with touch x" in await office.command("/allowed")


async def test_another_host_is_one_ask_and_an_owner_can_allow_it_for_the_source(office, crew, with_mode, site):
    await with_mode()
    await Membership.add(person=(bo := await Person.add(name="Bo")).id, workspace=crew.workspace, role="approver")
    await office.hire("scout")
    async with office.turn("backend") as backend:
        assert "a person has been asked" in await backend("run_command", command=f"{site.command()}; {site.command()}")
        assert "a person has been asked" in await office.use("scout", "fetch_page", url=site.url)
        ask, _ = await office.cards("host")
        assert [option.label for option in ask.card.options] == ["Allow", "Allow for this source", "Deny"]
        assert site.host in ask.card.title and site.visits == []
        with pytest.raises(Refusal, match="owner role"):
            await ask_effects.decide(bo, ask, ask.card.option("source"))
        await crew.answer(ask, "source")
        assert "welcome" in await backend("run_command", command=site.command())
    assert await office.cards("host") == [] and "Try again" in (await office.waiting("scout"))[0].body
    assert (await office.use("scout", "fetch_page", url=site.url)).endswith("# Docs\n\nwelcome")
    assert f"Allow the host {site.host}, for shop" in await office.command("/allowed")


async def test_a_plain_answer_is_for_that_agent_and_a_no_is_not_asked_again(office, crew, site):
    for name in ("one", "two"):
        await office.hire("scout", name)
    await office.use("one", "fetch_page", url=site.url)
    await crew.answer(*await office.cards("host"), "allow")
    assert "Not fetched" in await office.use("two", "fetch_page", url=site.url)
    await crew.answer(*await office.cards("host"), "reply", "read the code")
    assert "read the code" in (await office.waiting("two"))[0].body
    assert "has denied" in await office.use("two", "fetch_page", url=site.url)
    assert "welcome" in await office.use("one", "fetch_page", url=site.url)
    assert await office.cards("host") == [] and len(site.visits) == 1


async def test_a_redirect_is_held_to_the_list_and_a_page_to_its_limits(office, site):
    await office.hire("scout")
    await office.command(f"/allow {site.url}")
    with Site() as other:
        site.pages |= {"/away": (302, {"Location": other.url}, ""), "/long": "word " * 5000, "/huge": "x" * 4 * 2**20}
        site.pages["/zip"] = (200, {"Content-Type": "application/zip"}, "PK")
        async with office.turn("scout") as scout:
            said = [
                await scout("fetch_page", url=site.url + path) for path in ("/away", "/long", "/huge", "/zip", "/no")
            ]
            said.append(await scout("fetch_page", url="file:README.md"))
    expected = (
        f"{other.host} is not on",
        "start=16000",
        "over 3 MB",
        "application/zip",
        "HTTP 404",
        "starts with http",
    )
    assert [words for words, text in zip(expected, said, strict=True) if words not in text] == []
    assert other.visits == []


async def test_a_scout_waits_for_the_answer_before_it_reports(crew, site):
    fetch = Call("fetch_page", {"url": site.url})
    crew.cast.ceo = in_order(Call("spawn_agent", {"role": "scout", "task": "Read the docs."}))
    crew.cast.scout = in_order(fetch, "Waiting.", fetch, "They say welcome.")
    await crew.start()
    await crew.say("what do the docs say?")
    ask = await crew.ask("host")
    await crew.idle()
    await crew.answer(ask, "allow")
    await eventually(lambda: "They say welcome." in crew.requests("ceo")[-1].last.text)
    assert "Waiting." not in str(crew.requests("ceo")[-1].entries)


@pytest.mark.parametrize("engine", ["builtin", "codex", "claude"])
async def test_a_further_server_serves_its_agent_alone_and_ends_with_the_turn(crew, monkeypatch, engine):
    await put_on(crew, engine, "ceo", monkeypatch=monkeypatch)
    monkeypatch.setenv("POCKETCREW_TELEGRAM_TOKEN", "123:secret")
    await mcp_acts.add_server(crew.owner, crew.workspace, crew.settings, "notes", NOTES, agent="ceo")
    spawn = Call("spawn_agent", {"role": "scout", "task": "Look."})
    crew.cast.ceo = in_order([Call("notes_keep", {"note": note}) for note in "ab"], Call("notes_keep", {}), spawn)
    await crew.start()
    await crew.say("keep these")
    await eventually(lambda: crew.requests("scout"))
    assert crew.results("ceo")[1] == "a b; token mine; bot None" and "note" in crew.results("ceo")[2]
    assert "notes_keep" not in crew.requests("scout")[0].tools
    await eventually(lambda: not list(crew.settings.home.glob("running/*")), "the server to end")
    assert "mine" not in str(await rule_reports.server_lines(crew.workspace))
    await mcp_acts.remove_server(crew.owner, crew.workspace, "notes")
    assert await rule_reports.server_lines(crew.workspace) == []


@pytest.mark.parametrize("kind", ["missing", "exits", "web"])
async def test_what_is_no_mcp_server_is_refused_and_not_kept(crew, site, kind):
    address = Address(({"missing": "/no/such/program", "exits": "false", "web": site.url}[kind],))
    with pytest.raises(Refusal, match="The MCP server failed"):
        await mcp_acts.add_server(crew.owner, crew.workspace, crew.settings, "notes", address, role="builder")
    assert await rule_reports.server_lines(crew.workspace) == []
