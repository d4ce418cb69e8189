"""Chromium, as a phone and as a desktop."""

import os
import shutil
from pathlib import Path

from axe_playwright_python.async_playwright import Axe
from playwright.async_api import async_playwright, expect

from tests.waiting import PATIENCE

DEVICES = {
    "phone": {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True},
    "desktop": {"viewport": {"width": 1440, "height": 900}},
}
WHOLE_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
SHELL = "chromium-headless-shell"
"""The same engine with no browser's windows around it, which starts in a quarter of the time."""
QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server")
PUBLIC_NAME = "crew.test"
"""Only these browsers resolve it, to loopback."""
SIDEWAYS = """() => [document.documentElement, ...document.querySelectorAll(".log, .profile, .editor, dialog[open]")]
    .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.className || each.tagName)"""
expect.set_options(timeout=PATIENCE * 1000)


class Browser:
    async def __aenter__(self):
        self._playwright, self._chromium = await async_playwright().start(), None
        return self

    async def __aexit__(self, *_):
        if self._chromium:
            await self._chromium.close()
        await self._playwright.stop()

    async def launch(self, microphone=None, *, is_whole=False):
        """`microphone` is a WAV file that is heard once. Only the whole browser keeps sites apart as a user's does."""
        names = WHOLE_BROWSERS if microphone or is_whole else (SHELL, *WHOLE_BROWSERS)
        program = next(filter(None, map(shutil.which, names)), None)
        fake = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
        heard = [*fake, f"--use-file-for-fake-audio-capture={microphone}%noloop"] if microphone else []
        arguments = [*QUIET, *heard, f"--host-resolver-rules=MAP {PUBLIC_NAME} 127.0.0.1"]
        self._chromium = await self._playwright.chromium.launch(executable_path=program, args=arguments)

    async def open(self, link, device="phone", **options):
        """Signed in, as a person is who taps their link."""
        if not self._chromium:
            await self.launch()
        sharp = {"device_scale_factor": 2} if os.environ.get("SCREENSHOTS") else {}
        context = await self._chromium.new_context(**DEVICES[device] | sharp | options)
        context.set_default_timeout(PATIENCE * 1000)
        tab = Tab(await context.new_page(), device, link.partition("/sign-in")[0])
        await tab.page.goto(link)
        await tab.is_live()
        return tab


class Tab:
    def __init__(self, page, device, root):
        self.page, self.device, self.root = page, device, root
        self.complaints, self.addresses, self.finished = [], [], []
        page.on("requestfinished", lambda request: self.finished.append(request))
        page.on("console", lambda said: said.type in ("error", "warning") and self.complaints.append(said.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", lambda request: self.addresses.append(request.url))
        page.on("dialog", lambda question: question.accept())

    async def go(self, path):
        await self.page.goto(self.root + path)
        await self.is_live()

    async def reload(self):
        await self.page.reload()
        await self.is_live()

    async def fill(self, **values):
        """The fields of those names that can be seen, in the open sheet if there is one."""
        within = self.page.locator("dialog[open], body:not(:has(dialog[open])) main")
        for name, value in values.items():
            field = within.locator(f"[name={name}]:visible")
            is_list = await field.evaluate("(field) => Boolean(field.options)")
            await (field.select_option(value) if is_list else field.fill(value))

    async def is_live(self):
        await self.page.wait_for_selector("body[data-live], #reason")
        assert await self.page.locator("#reason").all_inner_texts() == []

    async def press(self, target):
        """A locator, or the name of a button or a link."""
        if isinstance(target, str):
            by_name = (self.page.get_by_role(role, name=target, exact=True) for role in ("button", "link"))
            target = next(by_name).or_(next(by_name)).last
        await (target.tap() if self.device == "phone" else target.click())

    async def shows(self, text, where="body"):
        await expect(self.page.locator(where)).to_contain_text(text, use_inner_text=True)

    async def lose_answer_to(self, pattern):
        """The next request to such an address is carried out, and the page does not hear of it."""

        async def lose(route):
            await route.fetch()
            await route.abort()

        await self.page.route(pattern, lose, times=1)

    async def centre_of(self, selector):
        await self.page.locator(selector).hover(trial=True)  # waits until it is at rest
        box = await self.page.locator(selector).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    async def drag(self, start, end, *, once=None):
        """With a finger on the phone, and the mouse on the desktop. It moves when `once` is on the page."""
        way = [tuple(a + (b - a) * step / 8 for a, b in zip(start, end, strict=True)) for step in range(9)]
        if self.device == "phone":
            return await self.touch([[point] for point in way], once=once)
        await self.page.mouse.move(*start)
        await self.page.mouse.down()
        await self.page.mouse.move(*end, steps=8)
        return await self.page.mouse.up()

    async def touch(self, moments, *, once=None):
        """Each moment has a point for each finger."""
        tools = await self.page.context.new_cdp_session(self.page)
        for at, fingers in enumerate(moments):
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
            await tools.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if at else "touchStart", "touchPoints": points}
            )
            if once and not at:
                await self.page.wait_for_selector(once)
        await tools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    async def faults(self):
        """What axe-core finds serious, and whatever scrolls sideways."""
        found = (await Axe().run(self.page)).response["violations"]
        serious = [
            f"{each['id']}: {node['html'][:150]} {node['failureSummary'][:300]}"
            for each in found
            if each["impact"] in ("serious", "critical")
            for node in each["nodes"][:2]
        ]
        return serious + [f"{each} scrolls sideways" for each in await self.page.evaluate(SIDEWAYS)]

    async def picture(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            await self.page.screenshot(path=Path(folder) / f"{name}.png", animations="disabled")

    def assert_clean(self, *expected):
        """Chromium logs each request that fails, so a test names those that it has caused."""
        assert [each for each in self.complaints if not any(words in each for words in expected)] == []
        assert [each for each in self.addresses if not each.removeprefix("blob:").startswith(self.root)] == []
