"""The ways in as a person takes them: over HTTPS behind nginx, from Telegram, and after a key has lapsed."""

import re
from datetime import timedelta
from urllib.parse import urlencode

import pytest
from playwright.async_api import expect

from core.base.store.database import fetch
from core.base.system.settings import with_values
from core.team.workspace import people, web_keys
from core.team.workspace.workspaces import changing
from tests.bot.chat.conversation_waits import seen
from tests.crew import ANN
from tests.waiting import eventually
from tests.webview.nginx import nginx_before
from tests.webview.showcase import screenshot
from tests.webview.test_access import launch_data

BOB, EVE = 5151, 6161


@pytest.fixture
async def https(web, crew, tmp_path):
    async with nginx_before(web.root, tmp_path / "nginx") as address:
        crew.settings = with_values(crew.settings, {"web_url": address})
        await web.restart()
        yield address


async def age(table, column, span):
    await fetch(f"UPDATE {table} SET {column} = {column} - $1::interval", span)


async def test_behind_nginx_a_page_is_live_takes_a_large_file_and_outlasts_a_restart(https, web, browser, crew, office):
    link = re.search(r"https://\S+code=\w+", await office.command("/web"))[0]
    assert link.startswith(https)
    tab = await browser.open(link, ignore_https_errors=True)
    await tab.press("Docket")
    await tab.is_live()
    await office.command("/new Mugs")
    await tab.shows("Mugs", "main")

    await tab.press("Chat")
    await tab.is_live()
    picture = {"name": "page.png", "mimeType": "image/png", "buffer": screenshot() + bytes(3_000_000)}
    await tab.page.locator(".composer [type=file]").set_input_files([picture])
    await tab.fill(text="Like this")
    await tab.press("Send")
    await expect(tab.page.locator(".bubble.own img")).not_to_have_js_property("naturalWidth", 0)
    tab.assert_clean()

    await web.stop()
    await expect(tab.page.locator("#offline")).to_be_visible()
    await tab.fill(text="And this")
    await tab.press("Send")
    await tab.shows("cannot be reached", "#toast")
    await web.start()
    await tab.is_live()
    await tab.press("Send")
    await expect(tab.page.locator(".bubble.own")).to_have_count(2)


async def test_the_button_of_web_in_telegram_opens_a_mini_app_that_is_signed_in(chat, https, browser, crew, unpaced):
    await crew.start()
    chat.command(ANN, "/web")
    address = (await seen(chat, ANN, "/sign-in?code=")).rows[0][0]["web_app"]["url"]
    assert address.startswith(f"{https}/sign-in") and "code=" not in address

    def launched(account, **more):
        return f"{address}#{urlencode({'tgWebAppData': launch_data(account, chat.token, **more)})}"

    tab = await browser.open(launched(ANN), ignore_https_errors=True)
    await tab.shows("1 agent")
    await tab.reload()
    await tab.page.goto(launched(ANN))
    await tab.is_live()
    ann = await people.identify("telegram", str(ANN))
    assert ["in Telegram" in key.name for key in await web_keys.of(ann)] == [True]

    await web_keys.sign_out_everywhere(ann)
    for refused in (launched(EVE), launched(ANN, age=timedelta(minutes=11))):
        await tab.page.goto("about:blank")
        await tab.page.goto(refused)
        await expect(tab.page.get_by_role("alert")).to_contain_text("open it again from /web")


async def test_a_session_lasts_while_it_is_used_and_a_new_link_leads_back_to_the_draft(web, browser, crew, office):
    await office.command("/new Mugs")
    tab = await browser.open(await web.link())
    for _ in range(2):
        await age("web_key", "used", timedelta(days=29))
        await tab.go(f"{web.base}/issues/1")
    await tab.fill(text="Blue ones")

    async with changing(crew.workspace):  # whose hint makes the open page ask again
        await age("web_key", "used", timedelta(days=31))
    await expect(tab.page.get_by_label("The link")).to_be_visible()
    for minutes in (11, 9):
        link = await web.link()
        await age("web_key", "used", timedelta(minutes=minutes))
        await tab.page.get_by_label("The link").fill(link)
        await tab.press("Sign in")
        if minutes > web_keys.LINK_MINUTES:
            await expect(tab.page.get_by_role("alert")).to_contain_text("more than 10 minutes old")
    await expect(tab.page.locator(".composer textarea")).to_have_value("Blue ones")


async def test_an_invitation_admits_for_a_day_and_then_leaves_the_list(chat, web, crew, unpaced):
    await crew.start()
    owner = await web.signed_in()

    async def invite():
        answer = await owner.post(f"{web.api}/invitations", json={"role": "member"})
        return re.search(r"[0-9a-f]{24}", answer.text)[0]

    older = await invite()
    await age("pairing_code", "created", timedelta(hours=2))
    newer = await invite()
    await age("pairing_code", "created", timedelta(hours=23))
    assert len((await owner.get(f"{web.api}/invitations")).json()) == 1

    chat.say(EVE, f"/start {older}", name="Eve")
    await seen(chat, EVE, "used or has expired")
    chat.say(BOB, f"/start {newer}", name="Bob")
    bob = await eventually(lambda: people.identify("telegram", str(BOB)))
    assert await people.role_of(bob, crew.workspace) == "member"
    assert await people.identify("telegram", str(EVE)) is None
