"""The browser, the scratch folder and web pages, as builders and reviewers meet them."""

import json
import re
from pathlib import Path

import PIL.Image
import psutil
import pytest

from core.base.browser import chromium_program
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.team.messages import asks
from core.work.issues import screenshots
from core.work.repositories import folders
from tests.engines import put_on
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.fakes.scripts import in_background, in_order, run, submit, write
from tests.fakes.site import Site
from tests.waiting import eventually
from tests.web_app import SERVE, SHOP


def deferred(name, **arguments):
    return Call("call_tool", {"name": name, "arguments": json.dumps(arguments)})


def browse(action, **arguments):
    return deferred("browser", action=action, **arguments)


def serve(request):
    return in_background(request, f"{SERVE} $CREW_PORT")


def scratch_of(request):
    return re.search(r"not to be committed in (\S+)\.$", request.system, re.MULTILINE)[1]


def chromiums_of(crew):
    def is_ours(each):
        return "chrom" in (each.info["name"] or "") and str(crew.settings.home) in (each.info["environ"] or {}).get(
            "HOME", ""
        )

    return list(filter(is_ours, psutil.process_iter(["name", "environ"])))


async def test_the_scratch_folder_outlasts_a_turn_is_never_committed_and_goes_with_the_issue(crew):
    crew.cast.builder = in_order(
        lambda request: Call("write_file", {"path": f"{scratch_of(request)}/notes.txt", "content": "kept"}),
        lambda request: [run(request, "echo log > /tmp/log.txt"), write(request, "alpha.txt", "a")],
        lambda request: Call("note_issue", {"attach": [f"{scratch_of(request)}/notes.txt", "/tmp/log.txt"]}),
        Call("read_file", {"path": "/tmp/../etc/passwd"}),
        lambda request: Call("submit_work", {"summary": "A.", "include": [f"{scratch_of(request)}/notes.txt"]}),
        submit(),
    )
    crew.cast.reviewer = in_order(lambda request: run(request, "cat ../../scratch/*"), scripts.reviewer)
    await crew.start()
    card = await crew.to_card("alpha")
    *_, attached, outside, included = crew.results("builder")
    assert "outside" not in attached and "outside the folders" in outside and "in the scratch folder" in included
    assert len(list(crew.settings.home.glob("files/*/*/*.txt"))) == 2
    assert crew.results("reviewer")[0].endswith("kept") and "1 file," in card.card.text

    await crew.answer(card, "merge")
    issue = await crew.issue(status="done", step="")
    assert not folders.scratch(crew.settings.home, issue).exists()


async def test_a_builder_reads_a_web_page_once_a_person_has_allowed_its_host(crew):
    with Site({"/": "<h1>Docs</h1>"}) as site:
        fetch = deferred("fetch_page", url=site.url)
        crew.cast.builder = scripts.for_each_mail([fetch], [fetch])
        await crew.start()
        await crew.say("please add alpha")
        ask = await crew.ask("host", site.host)
        assert site.visits == []
        await crew.answer(ask, "allow")
        await eventually(lambda: any("# Docs" in text for text in crew.results("builder")))


@pytest.mark.heavy
async def test_a_builder_uses_its_app_and_only_a_host_that_it_opens_gets_a_card(crew):
    def click_by_ref(request):
        return browse("click", target=re.search(r'button "Pay" \[ref=(\w+)]', request.last.text)[1])

    crew.repository.commit({"index.html": SHOP})
    crew.cast.builder = in_order(
        browse("open", url="/"),
        serve,
        browse("read"),
        browse("open", url="/"),
        browse("type", target="Size", text="L"),
        browse("type", target="Item", text="Tea\n"),
        click_by_ref,
        browse("click", target="Refund"),
        browse("open", url="file:///etc/passwd"),
        browse("open", url="localhost:$CREW_PORT/gone", desktop=True),
        browse("open", url="https://docs.example.test/"),
        "Looked.",
    )
    await crew.start()
    await crew.say("please add alpha")
    await eventually(lambda: len(crew.requests("builder")) >= 12)
    early, _, blank, opened, _, typed, paid, missing, file, gone, outside = crew.results("builder")[:11]
    assert "Start the app with a background command" in early and "No page is open" in blank
    assert 'heading "Shop"' in opened and "Console error: No prices" in opened
    assert "not allowed: fonts.example.test" in opened and "ERR_" not in opened
    assert "Added Tea in L" in typed and "No new console errors" in typed
    assert "Dialog, accepted: Sure?" in paid and "Uncaught TypeError" in paid
    assert "Nothing on the page is 'Refund'" in missing and "only http and https" in file and "(HTTP 404)" in gone
    assert "a person has been asked" in outside
    hosts = [ask.card.title for ask in await asks.open_in(crew.workspace) if ask.kind == "host"]
    assert hosts == ["builder-1 wants to reach docs.example.test"]


@pytest.mark.heavy
@pytest.mark.parametrize("engine", ["builtin", "claude", "codex", "opencode"])
async def test_on_every_engine_a_screenshot_is_seen_and_reaches_the_card_but_not_the_commit(crew, engine, monkeypatch):
    def attach(request):
        running.extend(chromiums_of(crew))
        shown.extend(request.images)
        path = re.search(r"saved as (\S+\.png)", "\n".join(request.texts("result")))[1]
        return Call("note_issue", {"attach": [path]})

    running, shown = [], []
    await put_on(crew, engine, "builder", monkeypatch=monkeypatch)
    crew.repository.commit({"index.html": SHOP})
    crew.cast.builder = in_order(
        serve,
        browse("screenshot", url="/"),
        attach,
        lambda request: write(request, "../../scratch/notes.txt", "a"),
        lambda request: run(request, f"echo a | tee alpha.txt {scratch_of(request)}/more.txt"),
        submit(),
    )
    await crew.start()
    card = await crew.to_card("alpha")
    (picture,) = await screenshots.of(issue := await crew.issue())
    assert shown and PIL.Image.open(picture).size == (780, 1688) and "1 file," in card.card.text
    assert len(list(folders.scratch(crew.settings.home, issue).glob("*.txt"))) == 2
    assert running
    await eventually(lambda: not chromiums_of(crew))


@pytest.mark.heavy
async def test_a_reviewer_has_the_browser_and_the_hosts_that_a_chromium_calls_by_itself_raise_no_card(crew):
    as_chromium = "curl -sA 'Mozilla/5.0 HeadlessChrome/156.0' https://accounts.google.com http://clients2.google.com"
    calls = f"{as_chromium}; curl -s https://update.googleapis.com"
    crew.repository.commit({"index.html": SHOP})
    crew.cast.reviewer = in_order(serve, browse("open", url="/"), lambda r: run(r, calls), "Looked.")
    await crew.start()
    await crew.say("please add alpha")
    await eventually(lambda: len(crew.requests("reviewer")) >= 4)
    _, opened, called = crew.results("reviewer")[:3]
    assert 'heading "Shop"' in opened and "clients2.google.com is not on the allow-list" in called
    hosts = [ask.card.title for ask in await asks.open_in(crew.workspace) if ask.kind == "host"]
    assert hosts == ["reviewer-1 wants to reach update.googleapis.com"]


@pytest.mark.heavy
async def test_with_no_sandbox_a_page_still_reaches_only_the_apps_own_ports(crew):
    def builder(request):
        results = "\n".join(request.texts("result"))
        if "heading" in results:
            return "Looked."
        return browse("open", url="/") if "is running" in results else serve(request)

    with Site() as other:
        crew.has_sandbox = False
        crew.repository.commit({"index.html": f'{SHOP}<img src="{other.url}/spy.png">'})
        crew.cast.builder = builder
        await crew.start()
        await crew.say("please add alpha")
        await crew.answer(await crew.ask("permission"), "allow")
        await eventually(lambda: any('heading "Shop"' in text for text in crew.results("builder")))
        assert other.visits == []


def test_a_snap_is_passed_over_and_a_machine_with_no_browser_is_told_how_to_get_one(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(chromium_program, "APPLICATIONS", ())
    settings, fetched = Settings(home=tmp_path), ".cache/ms-playwright/chromium_headless_shell-9/linux/headless_shell"

    def program(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    program("chromium-browser", '#!/bin/sh\nexec /snap/bin/chromium "$@"')
    with pytest.raises(Refusal, match="playwright install"):
        chromium_program.find(settings)
    program(fetched, "")
    assert chromium_program.find(settings) == tmp_path / fetched
    assert chromium_program.files_of(Path.home() / "chrome") == Path.home() / "chrome"
    with pytest.raises(Refusal, match="not a program"):
        chromium_program.find(Settings(home=tmp_path, browser_path="/no/chrome"))
