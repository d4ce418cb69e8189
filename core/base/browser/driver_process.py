"""Drives Chromium from inside the sandbox: `python driver_process.py LAUNCH_OPTIONS PROXY`.

It reads one request a line and answers each with a line, both JSON. It can import only Playwright, and nothing of ours.
"""

import base64
import json
import re
import sys
import time
from contextlib import suppress
from typing import Any

from playwright.sync_api import (
    Browser,
    ConsoleMessage,
    Dialog,
    Error,
    Locator,
    Page,
    Request,
    Response,
    sync_playwright,
)

PHONE: dict[str, Any] = {
    "viewport": {"width": 390, "height": 844},
    "device_scale_factor": 2,
    "is_mobile": True,
    "has_touch": True,
}
DESKTOP: dict[str, Any] = {"viewport": {"width": 1280, "height": 800}}
WIDEST_PAGE, TALLEST_PAGE = 1280, 6000
ACTION_MS, LOADING_MS, LOOK_MS = 10_000, 60_000, 100
QUIET_SECONDS, LONGEST_SETTLING_SECONDS, NEW_PORT_SECONDS = 0.4, 8, 3
MOST_NOTED = 50
LONGEST_NOTE, LONGEST_OUTLINE = 1000, 1_000_000
ROLES: tuple[Any, ...] = ("button", "link", "textbox", "checkbox", "radio", "combobox", "tab", "menuitem")
NOT_THERE_YET = re.compile(r"ERR_CONNECTION_(REFUSED|RESET)|ERR_EMPTY_RESPONSE")
PLACEHOLDER = re.compile("%[sdifoOc]")
# Lazy pictures below the first screen would be missing from a picture of the whole page.
LOAD_EVERYTHING = "document.querySelectorAll('[loading=lazy]').forEach((each) => each.loading = 'eager')"


class Driver:
    def __init__(self, browser: Browser) -> None:
        self._browser, self._is_desktop = browser, False
        self._errors: list[dict[str, str]] = []
        self._dialogs: list[str] = []
        self._failed: list[str] = []
        self._pending: set[Request] = set()
        self._busy_at, self._status = 0.0, 0
        self._page = self._new_page(None)

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        try:
            found = getattr(self, request.pop("action"))(**request) or {}
        except Error as error:
            found["problem"] = error.message.partition("\n")[0] + _last_step(error.message)
        found |= {"url": self._page.url, "status": self._status}
        found |= {"errors": self._errors, "dialogs": self._dialogs, "failed": self._failed}
        self._errors, self._dialogs, self._failed = [], [], []
        return found

    def open(self, url: str, desktop: bool = False, as_a_stranger: bool = False) -> None:
        if as_a_stranger or desktop != self._is_desktop:
            earlier, self._is_desktop = self._page, desktop
            self._page = self._new_page(None if as_a_stranger else earlier.context.storage_state())
            earlier.close()
        deadline = time.monotonic() + NEW_PORT_SECONDS  # a port takes a moment to be bridged in
        while True:
            self._errors, self._failed, self._status = [], [], 0
            try:
                self._page.goto(url, wait_until="domcontentloaded", timeout=LOADING_MS)
                break
            except Error as error:
                if not NOT_THERE_YET.search(error.message) or time.monotonic() > deadline:
                    raise
                self._page.wait_for_timeout(3 * LOOK_MS)
        self._settle()

    def read(self) -> dict[str, str]:
        return {"outline": self._page.aria_snapshot(mode="ai")[:LONGEST_OUTLINE]}

    def click(self, target: str) -> None:
        self._find(target).click()
        self._settle()

    def type(self, target: str, text: str) -> None:
        field = self._find(target)
        if field.evaluate("each => each.tagName") == "SELECT":
            field.select_option(text.strip())
        else:
            field.fill(text.removesuffix("\n"))
            if text.endswith("\n"):
                field.press("Enter")
        self._settle()

    def press(self, key: str) -> None:
        self._page.keyboard.press(key)
        self._settle()

    def screenshot(self, whole: bool = False) -> dict[str, str]:
        area: dict[str, Any] = {}
        if whole:
            self._page.evaluate(LOAD_EVERYTHING)
            self._settle()
            area = {"full_page": True, "clip": {"x": 0, "y": 0, "width": WIDEST_PAGE, "height": TALLEST_PAGE}}
        picture = self._page.screenshot(animations="disabled", timeout=LOADING_MS, **area)
        return {"picture": base64.b64encode(picture).decode()}

    def _find(self, target: str) -> Locator:
        page = self._page
        if ref := re.fullmatch(r"\[?(?:ref=)?((?:f\d+)?e\d+)]?", target):
            ways = [page.locator(f"aria-ref={ref[1]}")]
        else:
            ways = [page.get_by_role(role, name=target, exact=True) for role in ROLES]
            ways += [page.get_by_label(target), page.get_by_placeholder(target), page.get_by_text(target, exact=True)]
            ways += [page.locator(target), page.get_by_text(target)]
        for way in ways:
            with suppress(Error):  # words are seldom a selector
                if way.count():
                    return way.first
        raise Error(f"Nothing on the page is {target!r}. Read the page again, and give a ref from it, such as e12.")

    def _settle(self) -> None:
        """Until the page has asked for nothing in a while."""
        self._busy_at = began = time.monotonic()
        while time.monotonic() - began < LONGEST_SETTLING_SECONDS:
            with suppress(Error):  # it may close itself
                self._page.wait_for_timeout(LOOK_MS)
            if not self._pending and time.monotonic() - self._busy_at > QUIET_SECONDS:
                return

    def _new_page(self, state: Any) -> Page:
        # A dev server's certificate is its own, and the proxy looks into download hosts with ours.
        device = DESKTOP if self._is_desktop else PHONE
        context = self._browser.new_context(
            **device, storage_state=state, ignore_https_errors=True, accept_downloads=False
        )
        context.set_default_timeout(ACTION_MS)
        context.on("page", self._follow)
        context.on("console", self._note_message)
        context.on("weberror", lambda thrown: self._note_error(f"Uncaught {thrown.error.name}: {thrown.error.message}"))
        context.on("dialog", self._accept)
        context.on("request", self._note_request)
        context.on("response", self._note_response)
        context.on("requestfinished", self._note_end)
        context.on("requestfailed", self._note_end)
        self._pending = set()
        return context.new_page()

    def _follow(self, page: Page) -> None:
        """Into a new tab, and back when that closes."""

        def go_back(_: Page) -> None:
            if self._page is page and page.context.pages:
                self._page = page.context.pages[-1]

        self._page = page
        page.on("close", go_back)

    def _accept(self, dialog: Dialog) -> None:
        self._dialogs = [*self._dialogs, dialog.message[:LONGEST_NOTE]][:MOST_NOTED]
        dialog.accept()

    def _note_message(self, message: ConsoleMessage) -> None:
        is_about_a_file = message.text.startswith("Failed to load resource")
        file = message.location["url"] if is_about_a_file else ""
        if message.type == "error" and not file.endswith("/favicon.ico"):
            self._note_error(_filled_in(message), file)

    def _note_error(self, text: str, file: str = "") -> None:
        error = {"text": text[:LONGEST_NOTE], "file": file[:LONGEST_NOTE]}
        if error not in self._errors and len(self._errors) < MOST_NOTED:
            self._errors.append(error)

    def _note_request(self, request: Request) -> None:
        if request.resource_type not in ("eventsource", "media"):  # those never end
            self._pending.add(request)

    def _note_response(self, response: Response) -> None:
        if response.request.is_navigation_request() and response.frame is self._page.main_frame:
            self._status = response.status
        if response.status == 403:  # as the proxy answers plain HTTP
            self._note_failure(response.url)

    def _note_end(self, request: Request) -> None:
        self._pending.discard(request)
        self._busy_at = time.monotonic()
        if request.failure:
            self._note_failure(request.url)

    def _note_failure(self, url: str) -> None:
        self._failed = [*self._failed, url[:LONGEST_NOTE]][:MOST_NOTED]


def _filled_in(message: ConsoleMessage) -> str:
    """As a console shows it: React, for one, gives a format and its values."""
    if not (message.args and PLACEHOLDER.search(str(message.args[0]))):
        return message.text
    template, *values = map(str, message.args)

    def fill(placeholder: re.Match[str]) -> str:
        value = values.pop(0) if values else placeholder[0]
        return "" if placeholder[0] == "%c" else value

    return " ".join([PLACEHOLDER.sub(fill, template), *values])


def _last_step(message: str) -> str:
    """Of Playwright's log, which says what was in the way."""
    steps = re.findall(r"(?m)^\s*- (.*(?:intercepts pointer events|element is not \w+))", message)
    return f" {steps[-1][:LONGEST_NOTE]}" if steps else ""


def main() -> None:
    options = json.loads(sys.argv[1])
    options["proxy"]["server"] = sys.argv[2]
    with sync_playwright() as playwright:
        try:
            driver = Driver(playwright.chromium.launch(**options))
        except Error as error:
            said = re.findall(r"\[err] (.*)", error.message) or error.message.splitlines()[:1]
            print(json.dumps({"problem": f"Chromium did not start: {' '.join(said[:3])}", "has_ended": True}))
            return
        for line in sys.stdin:
            print(json.dumps(driver.answer(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
