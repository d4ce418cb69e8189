"""Before-and-after pictures on merge cards."""

import re

import PIL.Image
import psutil
import pytest

from core.base.browser.side_by_side import HEADING, MARGIN, WIDTH
from core.base.system.refusal import Refusal
from core.control.actions.admin import source_acts
from core.team.messages.asks import Ask
from core.team.workspace import people
from core.work.delivery import page_visits
from core.work.issues import page_pictures, record, screenshots
from core.work.repositories import folders
from tests.bot.chat.conversation_waits import on_slack_too, seen
from tests.crew import ANN
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, write
from tests.waiting import eventually
from tests.web_app import SERVE, page

NOISY = '<script src="https://cdn.example.test/a.js"></script><script>console.error("Old, at " + Date.now())</script>'
GREEN = page(f'<div style="height: 300px; background: #0f0"></div>{NOISY}')
RED = page(f'<div style="height: 300px; background: #f00"></div>{NOISY}<script>total.x</script>')


async def with_preview(crew, command, *pages):
    crew.repository.commit({"index.html": GREEN, "about.html": page("About")})
    await source_acts.configure_source(crew.owner, crew.source, preview=command)
    crew.cast.builder = in_order(
        lambda request: [write(request, "index.html", RED), write(request, "new.html", page("New"))],
        Call("submit_work", {"summary": "Makes it red.", "pages": list(pages)}),
    )


async def card_with(ask, words):
    async def find():
        text = (await Ask.get(ask.id)).card.text
        return text if words in text else None

    return await eventually(find, f"the card to say {words!r}")


def halves(path):
    sheet = PIL.Image.open(path)
    return [sheet.getpixel((left + 100, HEADING + 100)) for left in (MARGIN, WIDTH + 2 * MARGIN)]


def sleepers(marker):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", marker]]


def test_pages_are_paths_however_a_builder_writes_them():
    given = ["cart", " /cart", "http://localhost:$CREW_PORT/cart", "127.0.0.1:5173", "/#/a?to=https://b", ""]
    assert page_pictures.valid_pages(given) == ["/cart", "/", "/#/a?to=https://b"]
    for wrong in (["src/App.tsx"], ["https://example.com/"], ["/a\nb"], list("abcde")):
        with pytest.raises(Refusal, match="Nothing was submitted"):
            page_pictures.valid_pages(wrong)


def test_an_error_is_new_unless_the_base_has_it_with_other_numbers():
    before = ("Late by 31 ms in /assets/index-BxkQwErt.js", "404 /1.png")
    after = ("Late by 7 ms in /assets/index-C_aBcDeF.js", "404 /1.png", "404 /2.png", "Boom")
    assert page_visits.new_errors(before, after) == ("404 /2.png", "Boom")


async def test_a_preview_that_hangs_holds_neither_the_card_nor_the_merge_and_ends_with_them(crew, chat, unpaced):
    marker = f"604.{crew.model.http.server_port}"
    await with_preview(crew, f"sleep {marker}", "/")
    await crew.start()
    ask = await crew.to_card("alpha")
    assert page_pictures.TO_FOLLOW in ask.card.text
    await seen(chat, ANN, page_pictures.TO_FOLLOW)
    await eventually(lambda: sleepers(marker))
    await crew.answer(ask, "merge")
    assert page_pictures.TO_FOLLOW not in (await seen(chat, ANN, "Approved by")).text
    issue = await crew.issue(status="done", step="")
    assert not sleepers(marker) and not folders.workspace_of(crew.settings.home, issue).exists()


async def test_a_preview_that_fails_gets_one_line_on_the_card_also_after_a_restart(crew):
    marker = f"605.{crew.model.http.server_port}"
    await with_preview(crew, f"sleep {marker}", "/")
    await crew.start()
    ask = await crew.to_card("alpha")
    await crew.stop()
    await source_acts.configure_source(crew.owner, crew.source, preview="echo ✅ No such module; exit 3")
    await crew.start()
    text = await card_with(ask, "📷 No pictures. The preview command exited with code 3\n")
    assert "No such module" not in text and page_pictures.TO_FOLLOW not in text
    assert "No such module" in await record.as_text(await crew.issue())
    assert (await Ask.get(ask.id)).token == ask.token


async def test_nothing_is_served_until_pages_are_named_which_may_be_after_the_card(crew, office):
    await with_preview(crew, "exit 4")
    await crew.start()
    ask = await crew.to_card("alpha")
    assert "📷" not in ask.card.text and not (await crew.issue()).pictures

    await crew.idle()
    await crew.stop()
    office.machine = crew.machine
    assert "submitted already" in await office.use("builder-1", "submit_work", summary="Red.", pages="/about.html")
    await crew.start()
    assert page_pictures.TO_FOLLOW not in await card_with(ask, "exited with code 4")


@pytest.mark.heavy
@on_slack_too
async def test_pictures_that_are_ready_come_with_the_card_in_chat_and_on_the_web(either, web, crew, hold, unpaced):
    await with_preview(crew, f"{SERVE} $PORT", "/", "about.html", "/gone")
    crew.cast.reviewer = lambda request: hold.wait() and scripts.reviewer(request)
    await crew.start()
    either.say(ANN, "please add alpha")

    async def taken():
        return page_pictures.of(await crew.issue()).commit

    await eventually(taken)
    hold.set()
    card = await seen(either, ANN, "Merge #1")
    text = card.text.replace("\u2060", "")
    assert "Before and after: the home page, /about.html (looks the same)" in text
    assert "New console error on the home page: Uncaught ReferenceError: total is not defined" in text
    assert "HTTP 404 on /gone" in text and "without cdn.example.test" in text and text.count("console error") == 1
    assert len([each for each in either.messages(ANN) if each.file]) == 3
    assert halves((await screenshots.of(await crew.issue()))[0]) == [(0, 255, 0), (255, 0, 0)]
    client = await web.program(await people.identify(either.name, card.chat if either.name == "slack" else str(ANN)))
    assert re.search(r'<img src="[^"]+/before-after-home.png\?', (await client.get(f"{web.base}/attention")).text)


@pytest.mark.heavy
async def test_late_pictures_follow_the_card_and_new_work_gets_new_ones_though_its_base_does_not_start(crew):
    await with_preview(crew, "sleep 600", "/")
    await crew.start()
    ask = await crew.to_card("alpha")
    await source_acts.configure_source(crew.owner, crew.source, preview=f"test -f new.html && {SERVE} $PORT")
    crew.cast.builder = in_order(lambda request: write(request, "index.html", GREEN), scripts.submit())
    await crew.answer(await Ask.get(ask.id), "changes", "Green after all.")
    text = await card_with(await crew.ask("merge"), "Before and after: the home page")
    assert "⚠️ Console error on the home page: Old" in text
    (sent,) = await crew.events("file")
    assert halves(sent.path)[1] == (0, 255, 0)
