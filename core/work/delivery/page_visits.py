"""Serves a change and its base with the source's preview command, and photographs the named pages on both."""

import asyncio
import re
from dataclasses import dataclass, replace

from core.base.browser import chromium_program, side_by_side
from core.base.browser.browser_client import Browser, Seen
from core.base.sandbox.command_group import Background, CommandGroup
from core.base.sandbox.hosts import AllowList
from core.base.system.refusal import Refusal
from core.team.permissions import host_asks, rights, rules
from core.team.workspace import attachment_files
from core.work.checkouts import checkouts
from core.work.checkouts.clones import Clone
from core.work.issues.page_pictures import PagePicture, Pictures
from core.work.repositories import folders

STARTING_SECONDS = 180
LOOK_SECONDS = 0.2
LONGEST_OUTPUT = 3000
_OWN_ORIGIN = re.compile(r"(https?|wss?)://(localhost|127\.0\.0\.1):\d+")
_STACK = re.compile(r"\n\s+at .*", re.DOTALL)
_VARYING = re.compile(r"[\w-]*\d[\w-]*|(?<=-)[\w-]{8}(?=\.(js|css))")
"""Times, line numbers and the hashes in built files' names."""


@dataclass(frozen=True)
class _Visit:
    picture: bytes = b""
    status: int = 0
    errors: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    problem: str = ""


async def take_pictures(clone: Clone) -> Pictures:
    """A refusal says why there are none. A base that cannot be served only leaves its half empty."""
    machine, issue, source = clone.machine, clone.issue, clone.source
    if not source.preview:
        raise Refusal(f"{source.name} has no preview command.")
    if not rights.may_run_commands(machine, source):
        raise Refusal("There is no sandbox here, and no owner has allowed the preview command.")
    chromium_program.find(machine.settings)  # before a set-up is paid for
    after = await _visit_all(clone, issue.commit)
    try:
        before = await _visit_all(clone, issue.base)
    except Refusal:
        before = [_Visit()] * len(after)
    pages = [await _compared(clone, *each) for each in zip(issue.pages, before, after, strict=True)]
    return Pictures(issue.commit, tuple(pages), tuple(dict.fromkeys(host for each in after for host in each.refused)))


async def _visit_all(clone: Clone, commit: str) -> list[_Visit]:
    """Both sides get the same folder in turn, and so the same port."""
    machine, source, allowed = clone.machine, clone.source, await rules.for_source(clone.source)
    folder = folders.checkout(machine.settings.home, clone.issue, source, "pictures")
    async with checkouts.ready(machine, source, clone.sources, commit, folder) as (checkout, set_up):
        if not set_up.ok:
            ending = set_up.describe(machine.settings.check_seconds, LONGEST_OUTPUT)
            raise Refusal(f"The set-up command {ending}{host_asks.in_report(set_up.refused, 'It')}")
        command = checkout.command(source.preview, allowed, publish=True)
        command = replace(command, ports=replace(command.ports, published=()))
        commands = CommandGroup()
        try:
            await _until_it_listens(commands.start(machine.runner, command), checkout.port)
            browser, origin = Browser(machine, commands, command.ports), f"http://localhost:{checkout.port}"
            return [await _visit(browser, allowed, origin + page) for page in clone.issue.pages]
        finally:
            await commands.close()


async def _until_it_listens(server: Background, port: int) -> None:
    deadline = asyncio.get_running_loop().time() + STARTING_SECONDS
    while port not in server.ports():
        if server.ended.done():
            raise Refusal(f"The preview command {server.ended.result().describe(0, LONGEST_OUTPUT)}")
        if asyncio.get_running_loop().time() > deadline:
            instead = f", only on {', '.join(map(str, server.ports()))}" if server.ports() else ""
            raise Refusal(f"The preview command served nothing on $PORT in {STARTING_SECONDS:g} s{instead}.")
        await asyncio.wait([server.ended], timeout=LOOK_SECONDS)


async def _visit(browser: Browser, allowed: AllowList, url: str) -> _Visit:
    opened = await browser.do("open", allowed, url=url, as_a_stranger=True)
    if opened.own_errors(allowed):  # a dev server's first answers may fail while it builds
        opened = await browser.do("open", allowed, url=url, as_a_stranger=True)
    shot = Seen() if opened.problem else await browser.do("screenshot", allowed, whole=True)
    if problem := opened.problem or shot.problem:
        return _Visit(problem=_OWN_ORIGIN.sub("", problem.removeprefix("Page.goto: ")))
    in_the_page = tuple(each for each in (*opened.errors, *shot.errors) if each.file != shot.url.partition("#")[0])
    seen = replace(shot, errors=in_the_page, failed=(*opened.failed, *shot.failed))
    errors = dict.fromkeys(_OWN_ORIGIN.sub("", _STACK.sub("", error)) for error in seen.own_errors(allowed))
    return _Visit(seen.picture, seen.status, tuple(errors), tuple(seen.refused(allowed)))


async def _compared(clone: Clone, page: str, before: _Visit, after: _Visit) -> PagePicture:
    if after.problem:
        return PagePicture(page, problem=after.problem)
    pair = await asyncio.to_thread(side_by_side.pair_of, before.picture, after.picture, _label_of(before))
    words = re.sub(r"\W+", "-", page).strip("-")[:40] or "home"
    path = attachment_files.new_path(clone.machine.settings.home, clone.issue.workspace, f"before-after-{words}.png")
    await asyncio.to_thread(path.write_bytes, pair.png)
    errors = new_errors(before.errors, after.errors)
    return PagePicture(page, str(path), pair.is_same, after.status, errors, has_base=bool(before.picture))


def _label_of(before: _Visit) -> str:
    if not before.picture:
        return "Before: did not open"
    return f"Before: HTTP {before.status}" if before.status >= 400 else "Before"


def new_errors(before: tuple[str, ...], after: tuple[str, ...]) -> tuple[str, ...]:
    """An error of the base excuses one of the change: the same, or else one that differs only in what varies."""
    unmatched = [_VARYING.sub("", error) for error in before if error not in after]
    found = []
    for error in (error for error in after if error not in before):
        if (shape := _VARYING.sub("", error)) in unmatched:
            unmatched.remove(shape)
        else:
            found.append(error)
    return tuple(found)
