"""Another server on this host, such as a dev server with a builder's code, gets nothing that lets it in."""

import json
from pathlib import Path
from urllib.parse import urlencode

import pytest
from aiohttp import web as aioweb
from playwright.async_api import expect

from core.base.system.settings import with_values
from core.team.workspace import attachment_files, people, web_keys
from core.team.workspace.workspaces import Workspace
from tests.webview.showcase import screenshot
from tests.webview.test_access import TOKEN, launch_data
from webview.access import host_check

OWN_HEADERS = ("host", "content-length", "connection", "origin", "referer")


class Neighbour:
    def __init__(self):
        self.received, self.cookies_to_set, self.page = [], [], "<h1>dev server</h1>"

    async def answer(self, request):
        self.received.append(dict(request.headers))
        cookies = [("Set-Cookie", self.cookies_to_set.pop()) for _ in self.cookies_to_set[:30]]
        return aioweb.Response(text=self.page, content_type="text/html", headers=cookies)


@pytest.fixture
async def browser(browser):
    await browser.launch(is_whole=True)
    return browser


@pytest.fixture
async def neighbour():
    neighbour = Neighbour()
    await (runner := aioweb.ServerRunner(aioweb.Server(neighbour.answer, max_field_size=2**20))).setup()
    await aioweb.TCPSite(runner, "127.0.0.1", 0).start()
    neighbour.root = f"http://127.0.0.1:{runner.addresses[0][1]}"
    yield neighbour
    await runner.cleanup()


async def test_nothing_that_it_receives_or_can_read_lets_it_read_or_change_anything(web, browser, crew, neighbour):
    (picture := attachment_files.new_path(crew.settings.home, crew.workspace, "page.png")).write_bytes(screenshot())
    paths = [f"{web.base}/team", f"{web.base}/chat", "/", "/api/workspaces", f"{web.api}/changes"]
    paths.append(f"{web.api}/files/{attachment_files.name_of(picture)}")
    tab = await browser.open(await web.link())
    await tab.page.evaluate("(address) => location.assign(address)", neighbour.root)
    await tab.shows("dev server")
    for path in paths:
        await tab.page.goto(neighbour.root + path)
    readable = await tab.page.evaluate("[document.cookie, JSON.stringify([localStorage, sessionStorage]), window.name]")
    await tab.page.evaluate(
        "(to) => fetch(to, { method: 'POST', mode: 'no-cors', credentials: 'include' }).catch(() => {})",
        f"{web.root}{web.api}/pause",
    )

    for headers in neighbour.received:
        replayed = {name: value for name, value in headers.items() if name.lower() not in OWN_HEADERS}
        thief = web.stranger(**replayed | {"Accept": "*/*", "Sec-Fetch-Site": "same-origin", "X-Requested-With": "x"})
        assert (await thief.post(f"{web.api}/pause")).status_code == 401
        assert {(await thief.get(path)).status_code for path in paths} == {401}
        assert "shop" not in (await thief.get(paths[0], headers={"Accept": "text/html"})).text
    assert len(neighbour.received) > len(paths) and not (await Workspace.get(crew.workspace)).paused
    assert (readable[0], json.loads(readable[1]), readable[2]) == ("", [{}, {}], "")
    await tab.go(paths[0])
    await tab.shows("1 agent")


async def test_no_cookie_that_it_sets_signs_anybody_in_or_out(web, browser, crew, neighbour):
    tab = await browser.open(await web.link())
    theirs = await web_keys.issue(await web.admit("Eve", "member"), "session")
    names = [each["name"] for each in await tab.page.context.cookies()] + ["session", "workspace"]
    neighbour.cookies_to_set = [f"{name}={theirs}; Path={path}" for name in names for path in ("/", "/w", "/api")]
    neighbour.cookies_to_set += [f"filler{number}={'x' * 4000}; Path=/" for number in range(140)]
    while neighbour.cookies_to_set:
        await tab.page.goto(neighbour.root)

    await tab.go("/")
    await tab.press("More")
    await tab.shows("Signed in as the owner")


async def test_pictures_and_downloads_open_by_addresses_that_are_good_for_nothing_else(web, browser, crew):
    for name, content in (("100% ü#1.png", screenshot()), ("notes.txt", b"the notes")):
        (path := attachment_files.new_path(crew.settings.home, crew.workspace, name)).write_bytes(content)
        await (await web.program()).post(f"{web.api}/messages", json={"attachments": [attachment_files.name_of(path)]})
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/chat")
    await expect(tab.page.locator(".picture img")).not_to_have_js_property("naturalWidth", 0)
    async with tab.page.expect_download() as download:
        await tab.press("notes.txt")
    assert Path(await (await download.value).path()).read_bytes() == b"the notes"
    tab.assert_clean()

    address, stranger = await tab.page.locator(".picture").get_attribute("href"), web.stranger()
    query = address.partition("?")[2]
    assert (await stranger.get(address)).status_code == 200
    for method, path in (("GET", f"{web.api}/messages"), ("POST", f"{web.api}/pause")):
        assert (await stranger.request(method, f"{path}?{query}")).status_code == 401
    await tab.go(f"{web.base}/settings/keys")
    await tab.press("OpenAPI description")
    await tab.shows('"openapi"')
    await web_keys.sign_out_everywhere(crew.owner)
    assert (await stranger.get(address)).status_code == 401


async def test_a_reload_a_new_tab_and_back_need_no_new_link_until_one_signs_out(web, browser, crew):
    link = await web.link()
    tab = await browser.open(link)
    await tab.go(f"{web.base}/settings/roster")
    await tab.page.evaluate("scrollTo(0, 300)")
    await tab.press("Chat")
    await tab.shows("Say what you want done")
    for move in (tab.page.go_back, tab.page.reload):
        await move()
        await tab.shows("A further role")
        await tab.is_live()
        assert await tab.page.evaluate("scrollY") == 300

    other = await tab.page.context.new_page()
    await other.goto(link)
    await expect(other).to_have_url(f"{web.root}{web.base}/team")
    tab.assert_clean()

    await web_keys.sign_out_everywhere(crew.owner)
    await other.goto(link)
    await expect(other.get_by_role("alert")).to_contain_text("has been used")
    await tab.page.reload()
    await tab.page.get_by_label("The link").fill(await web.link())
    await tab.press("Sign in")
    await tab.shows("A further role")


async def test_the_mini_app_stays_signed_in_inside_another_sites_frame(web, browser, crew, neighbour, monkeypatch):
    """As on Telegram's website, for which a server of this test stands in."""
    monkeypatch.setattr(host_check, "TELEGRAM_WEB", site := neighbour.root.replace("127.0.0.1", "localhost"))
    await people.admit_only_listed("telegram", ["4242"])
    crew.settings = with_values(crew.settings, {"telegram_token": TOKEN, "web_url": web.root})
    await web.restart()
    launch = urlencode({"tgWebAppData": launch_data(4242)})
    neighbour.page = f'<iframe width="900" height="700" src="{web.root}/sign-in?w={crew.workspace}#{launch}"></iframe>'
    tab = await browser.open(await web.link(), "desktop")
    await tab.page.goto(site)

    frame = tab.page.frame_locator("iframe")
    await frame.get_by_role("link", name="Chat").click()
    await frame.get_by_label("Message ceo").fill("from the frame")
    await frame.get_by_role("button", name="Send").click()
    await expect(frame.locator(".bubble.own")).to_contain_text("from the frame")
    assert ["in Telegram" in key.name for key in await web_keys.of(crew.owner)] == [False, True]

    neighbour.page = "<h1>dev server</h1>"
    await tab.page.frames[1].evaluate("(address) => location.assign(address)", neighbour.root)
    await expect(frame.locator("h1")).to_have_text("dev server")
    assert await tab.page.frames[1].evaluate("window.name") == ""
