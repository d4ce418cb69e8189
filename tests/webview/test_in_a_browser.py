"""What a person does, with a thumb at 390x844 and with a mouse at 1440x900."""

import re

import numpy
import pytest
from playwright.async_api import expect

from core.control.actions.knowledge import wiki_acts
from core.knowledge.wiki import pages
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.workspace import people, sources, voice_choices
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace
from tests.speech import notes
from tests.waiting import eventually
from tests.webview.crowd import crowd

on_both = pytest.mark.parametrize("device", ["phone", "desktop"])
SCALE = "() => new DOMMatrix(document.getElementById('plane').style.transform).a"
CARDS = """() => [...document.querySelectorAll(".agent")].map((card) => card.getBoundingClientRect().toJSON())"""
WATCH_THE_SOUND = """
    const play = Audio.prototype.play;
    Audio.prototype.play = function () {
        return play.call(this).then(() => (document.documentElement.dataset.played = ""));
    };
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wanted) => {
        const stream = await open(wanted), sound = new AudioContext();
        const ear = new AnalyserNode(sound, { fftSize: 32768 });
        sound.createMediaStreamSource(stream).connect(ear);
        const samples = new Float32Array(ear.fftSize);
        let hasBegun;
        setInterval(() => {
            ear.getFloatTimeDomainData(samples);
            if (samples.some((each) => each > 0.05)) hasBegun = true;
            else if (hasBegun) document.documentElement.dataset.said = "";
        }, 50);
        return stream;
    }"""
RECOGNITION = """window.SpeechRecognition = class {
    start() {}
    stop() { this.onresult({ results: [[{ transcript: "pause" }]] }); this.onend(); }
}"""


def card(name):
    return f".agent[data-name={name}]"


async def superior_of(crew, name):
    return (await Agent.get((await crew.agent(name)).superior)).name


async def assert_all_in_view_and_apart(tab):
    stage = await tab.page.locator("#canvas").bounding_box()
    boxes = await tab.page.evaluate(CARDS)
    for at, one in enumerate(boxes):
        assert stage["x"] <= one["left"] and one["right"] <= stage["x"] + stage["width"]
        assert stage["y"] <= one["top"] and one["bottom"] <= stage["y"] + stage["height"]
        assert not any(
            abs(one["x"] - o["x"]) < one["width"] and abs(one["y"] - o["y"]) < one["height"] for o in boxes[:at]
        )


@on_both
async def test_agents_are_moved_hired_and_retired_on_the_canvas(web, browser, crew, office, device):
    await office.hire_team()
    tab = await browser.open(await web.link(), device)

    await tab.drag(await tab.centre_of(card("backend")), await tab.centre_of(card("ceo")), once="[data-held]")
    await tab.shows("backend now reports to ceo", "#toast")
    await expect(tab.page.locator("[data-held]")).to_have_count(0)
    assert await superior_of(crew, "backend") == "ceo"

    home = await tab.centre_of(card("frontend"))
    await tab.drag(await tab.centre_of(card("frontend") + " .avatar"), await tab.centre_of(card("code-reviewer")))
    await tab.shows("Only a manager has a team, and code-reviewer is a reviewer", "#toast")
    await expect(tab.page.locator("[data-held]")).to_have_count(0)
    assert await tab.centre_of(card("frontend")) == pytest.approx(home, abs=1)
    assert await superior_of(crew, "frontend") == "tech-lead"

    await tab.press(tab.page.locator(card("backend")))
    await tab.page.get_by_label("Move under").select_option("tech-lead")
    await tab.press("Move")
    await tab.shows("backend now reports to tech-lead", "#toast")
    await tab.press(tab.page.locator(card("tech-lead")))
    await tab.press("Hire under it")
    await tab.page.get_by_label("Role").select_option("QA")
    await tab.press(tab.page.locator("#sheet .primary"))
    await tab.press(tab.page.locator(card("qa")))
    assert await superior_of(crew, "qa") == "tech-lead"
    await tab.press("Retire")
    await expect(tab.page.locator(card("qa"))).to_have_count(0)
    assert (await crew.agent("qa")).retired
    tab.assert_clean("status of 400")


@on_both
async def test_a_change_is_asked_for_commented_on_and_merged_with_no_chat_platform(web, browser, crew, device):
    await crew.start()
    tab = await browser.open(await web.link(), device)
    await tab.press("Chat")
    await tab.is_live()
    await tab.page.get_by_label("Message ceo").fill("please add alpha")
    await tab.press("Send")
    await tab.shows("Heard", "#log")
    await tab.press("Diff")
    await tab.is_live()

    await tab.press(tab.page.locator(".line.added code"))
    await tab.page.get_by_label("For the builder").fill("Why <b>this</b> word?")
    await tab.press(tab.page.locator("#line-comment .primary"))
    await tab.shows("Why <b>this</b> word?", ".remark")
    told = "On alpha.txt, line 1 of commit"
    await eventually(
        lambda: any(told in text and "> alpha" in text for text in crew.requests("builder")[-1].texts("user"))
    )

    await tab.press("Merge")
    await tab.shows("merged as", ".titles")
    assert crew.repository.read("alpha.txt") == "alpha\n"
    await tab.go(f"{web.base}/team/builder-1")
    call = tab.page.locator(".call", has_text="write_file")
    await expect(call.locator(".result")).to_be_hidden()
    await tab.press(call.locator("summary"))
    await expect(call.locator(".result")).to_contain_text("alpha.txt")
    tab.assert_clean()


@on_both
async def test_a_page_is_found_edited_past_a_conflict_and_followed_through_the_graph(web, browser, crew, device):
    who = crew.owner, crew.workspace
    await wiki_acts.save(*who, "Refunds", "See [[Checkout]].")
    await wiki_acts.save(*who, "Checkout", "Pay here.")
    tab = await browser.open(await web.link(), device)
    await tab.go(f"{web.base}/kb")
    await tab.page.get_by_role("searchbox").press_sequentially("refu")
    await expect(tab.page.locator("#results a")).to_have_text(["Refundsnote"])
    await tab.press(tab.page.locator("#results a"))
    await tab.press(tab.page.locator(".wikilink"))
    await tab.shows("Refunds", "[aria-labelledby=backlinks]")

    await tab.press("Edit")
    await tab.is_live()
    await tab.page.get_by_label("Text").fill("Pay here, with a [[Voucher]].")
    await wiki_acts.save(*who, "Checkout", "Pay there.")
    await tab.page.reload()  # as a phone does to a tab in the background
    await tab.is_live()
    await tab.press("Save")
    await expect(tab.page.get_by_label("Theirs")).to_have_value("Pay there.")
    assert (await pages.require(crew.workspace, "Checkout")).body == "Pay there."
    await tab.press("Save")
    await tab.shows("Pay here, with a Voucher.", "main")
    await tab.shows("Revision 3")

    await tab.press("Show in the graph")
    await tab.page.wait_for_selector("#graph[data-settled]")
    await tab.press("Refunds")
    await tab.shows("Refunds", "#chosen h2")
    await tab.press("Open")
    await tab.shows("See Checkout.", "main")
    tab.assert_clean("status of 409")


@on_both
async def test_speech_goes_through_the_microphone_to_whisper(
    whisper, web, browser, crew, speech_service, tmp_path, device
):
    await crew.start(whisper_model=whisper, speech_url=speech_service.url)
    await web.restart()
    said = numpy.concatenate([notes.silence(1), notes.spoken("Please fix the broken login page.")])
    (tmp_path / "said.wav").write_bytes(notes.packed(said, "wav"))
    await browser.launch(microphone=tmp_path / "said.wav")
    tab = await browser.open(await web.link(), device)
    await tab.page.add_init_script(WATCH_THE_SOUND)
    await tab.go(f"{web.base}/settings/voice")
    await tab.page.get_by_label("Replies are spoken by").select_option("online")
    await tab.go(f"{web.base}/chat")
    crew.cast.ceo = lambda request: "It will be `blue`, and round."
    await tab.press("Speak replies")

    await tab.press("Speak")
    await tab.page.wait_for_selector("html[data-said]")
    await tab.press("Speak")

    await tab.shows("login page", ".bubble.own")
    await tab.page.wait_for_selector("html[data-played]")
    assert "Transcribed from speech" in crew.requests("ceo")[0].last.text
    assert "round" in speech_service.spoken[0][1]
    assert list(crew.settings.home.glob("sound-*")) == []
    tab.assert_clean()


async def test_the_browsers_own_recognition_can_give_a_command(web, browser, crew):
    """Chromium's recognition is a call to Google, so that is the part that is faked."""
    tab = await browser.open(await web.link())
    await tab.page.add_init_script(RECOGNITION)
    await tab.go(f"{web.base}/settings/voice")
    await tab.page.get_by_label("The microphone goes to").select_option("browser")
    await tab.go(f"{web.base}/chat")
    await tab.press("Speak")
    await tab.press("Speak")

    await tab.shows("shop is paused", "#sheet")
    assert (await Workspace.get(crew.workspace)).paused


async def test_what_is_being_typed_outlasts_a_live_update_and_a_server_that_is_away(web, browser, crew, office):
    await office.command("/new Ours")
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/issues/1")
    await tab.page.get_by_label("Comment").fill("Half a thought")
    await tab.press("Edit")
    await tab.page.get_by_label("Title").fill("Mine")
    await office.command("/set 1 high")
    await tab.shows("High", ".facts")
    await tab.press("Save")
    await tab.shows("Somebody edited this issue", "#toast")
    await tab.press("Close")

    await web.stop()
    await tab.press("Send")
    await tab.shows("cannot be reached", "#toast")
    await web.start()
    await tab.press("Send")
    await tab.shows("Half a thought", ".timeline")
    assert (await office.issue(1)).title == "Ours"


async def test_each_page_of_the_settings_saves(web, browser, crew):
    bob = await web.admit("Bob", "viewer")
    tab = await browser.open(await web.link(), "desktop")

    async def save(page, values, said, button="Save"):
        await tab.go(f"{web.base}/settings/{page}")
        for label, value in values.items():
            await (
                tab.page.get_by_label(label).and_(tab.page.locator("input:visible, textarea:visible")).last.fill(value)
            )
        await tab.press(button)
        await tab.shows(said)

    await save("workspaces", {"Accent colour": "#ffee00"}, "has the colour #ffee00")
    await save("sources", {"Check command": "make test"}, "Saved the settings")
    await save("clock", {"Time zone": "oslo", "Quiet from": "22:00", "Until": "07:30"}, "From 22:00 to 07:30")
    await save("voice", {"Your language": "de", "Edge voice": "sonia"}, "I take all your notes to be in")
    await save("roster", {"Name": "Tester"}, "Tester is on the roster", "Add")
    await save("keys", {"A new token": "ci"}, "pct_", "Create")
    await save("permissions", {"Its first words": "pytest"}, "Allow commands that start with pytest", "Add the rule")
    await tab.page.get_by_label("Mode of ceo").select_option("ask")
    await tab.shows("Each command waits for a person")
    await tab.page.get_by_label("Mode of ceo").select_option("trust")
    await tab.shows("can only narrow", "#toast")
    await expect(tab.page.get_by_label("Mode of ceo")).to_have_value("ask")
    await tab.go(f"{web.base}/team/ceo")
    await tab.press("Model")
    await tab.page.get_by_placeholder("The account’s").fill("larger")
    await expect(tab.page.locator("#models option").first).to_be_attached()
    await tab.press(tab.page.locator("#model-choice .primary"))
    await tab.shows("larger, on builtin")
    await tab.go(f"{web.base}/settings/people")
    await tab.page.get_by_label("Role of Bob").select_option("approver")
    await tab.shows("Bob is now approver")

    owner, (source,), voice = (
        await Person.get(crew.owner.id),
        await sources.of(crew.workspace),
        await voice_choices.of(crew.owner.id),
    )
    assert ((await Workspace.get(crew.workspace)).accent, source.check) == ("#ffee00", "make test")
    assert (owner.zone, owner.quiet_from, owner.quiet_until) == ("Europe/Oslo", "22:00", "07:30")
    assert (voice.language, voice.online_name, voice.mode) == ("de", "en-GB-SoniaNeural", "off")
    assert (await agents.role_named(crew.workspace, "Tester")).kind == "builder"
    assert await people.role_of(bob, crew.workspace) == "approver"
    assert await tab.faults() == [], "even a yellow accent can be read"
    tab.assert_clean("status of 400")


async def test_a_first_visit_transfers_under_150_kb_and_can_be_installed(web, browser, office):
    await office.hire_team()
    tab = await browser.open(await web.link())
    await tab.page.wait_for_selector("[data-placed]")
    sizes = [await request.sizes() for request in list(tab.finished)]
    tools = await tab.page.context.new_cdp_session(tab.page)

    assert any("d3.min.js" in request.url for request in tab.finished)
    assert 40_000 < sum(each["responseBodySize"] + each["responseHeadersSize"] for each in sizes) < 150_000
    problems = (await tools.send("Page.getInstallabilityErrors"))["installabilityErrors"]
    assert {each["errorId"] for each in problems} <= {"in-incognito"}
    assert (await tools.send("Page.getAppManifest"))["errors"] == []


async def test_200_agents_and_2000_pages_can_be_fitted_pinched_and_searched(web, browser, crew):
    await crowd(crew.workspace)
    tab = await browser.open(await web.link(), reduced_motion="reduce")
    await expect(tab.page.locator(".agent[data-placed]")).to_have_count(200)
    for shape in ("Circle", "Rows"):
        await tab.press(shape)
        await assert_all_in_view_and_apart(tab)
        await tab.picture(f"phone-crowd-{shape}")

    fitted = await tab.page.evaluate(SCALE)
    await tab.touch([[(195 - gap, 400), (195 + gap, 400)] for gap in range(30, 121, 30)])
    assert await tab.page.evaluate(SCALE) > 2 * fitted
    before = (await tab.page.evaluate(CARDS))[0]["x"]
    await tab.drag((300, 120), (100, 120))
    assert (await tab.page.evaluate(CARDS))[0]["x"] == pytest.approx(before - 200, abs=30)
    await tab.press("Fit")
    await assert_all_in_view_and_apart(tab)
    await tab.page.get_by_label("Find an agent").fill("builder-77")
    await tab.page.keyboard.press("Enter")
    await tab.press(tab.page.locator(card("builder-77")))
    await tab.shows("builder-77", "#sheet")

    await tab.go(f"{web.base}/kb/graph")
    await tab.page.wait_for_selector("#graph[data-settled]")
    await tab.picture("phone-crowd-graph")
    await tab.page.get_by_label("Find a page", exact=True).fill("page 1234")
    await tab.page.keyboard.press("Enter")
    await tab.shows("Page 1234", "#chosen h2")
    stage = await tab.page.locator("#graph").bounding_box()
    await tab.page.touchscreen.tap(195, stage["y"] + stage["height"] / 2 - 26)  # where the chosen page is put
    await tab.shows("Page 1234", "h1")
    tab.assert_clean()


async def test_budgets_schedules_watchdogs_and_goals_are_set_from_their_pages(web, browser, crew, office):
    await office.command("/new Ours")
    tab = await browser.open(await web.link())

    async def add(page, opener, values):
        await tab.go(f"{web.base}/{page}")
        await tab.press(opener)
        for name, value in values.items():
            field = tab.page.locator(f"dialog[open] [name={name}]")
            await (field.select_option if await field.and_(tab.page.locator("select")).count() else field.fill)(value)
        await tab.press("Set it")

    await add("costs/budgets", "New budget", {"agent": "ceo", "per": "week", "usd": "2,50", "tokens": "200k"})
    budget = tab.page.get_by_role("region", name="ceo per week")
    await tab.press(budget.get_by_text("Change"))
    await budget.get_by_label("Tokens", exact=True).fill("")
    await tab.press(budget.get_by_role("button", name="Save"))
    await expect(budget.locator(".meter")).to_have_text(["$0of $2.50"])

    await add("schedules", "Heartbeat", {"cron": "0 25 * * *", "text": "Say what is stuck."})
    await tab.shows("hour", "#toast")
    await tab.page.locator("dialog[open] [name=cron]").fill("0 9 * * 1-5")
    await tab.press("Set it")
    await tab.press("Switch off")
    await tab.shows("Switch on")
    await add("schedules", "Routine", {"title": "Look into {{what}}", "hook": "post"})
    address = re.search(r"http\S+\w", await tab.page.locator("#sheet p").inner_text())[0]
    token = await tab.page.locator("#sheet pre").inner_text()
    assert (await web.stranger(Authorization=f"Bearer {token}").post(address, json={"what": "logs"})).is_success
    await add("schedules", "Watchdog", {"kind": "event", "target": "merged 1"})
    await tab.shows("waits for the event merged 1", "main")

    await add("goals", "New goal", {"title": "Ship it", "link": "#1"})
    await tab.press("Start autopilot")
    await tab.shows("on autopilot", "main")
    assert "#1 Ours" in await office.command("/goals")
    tab.assert_clean("status of 400")
