"""`doctor`: tries each part, and says how to mend what does not work."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import click

from bot.chat.outgoing import places
from bot.chat.render.platform import TryLater
from bot.cli.common.screen import show_wrapped
from bot.cli.process.chat_platforms import NO_CHAT, Line, lines, try_token
from core.base.browser import chromium_program
from core.base.engines import account_check, accounts
from core.base.sandbox.machine import start_machine
from core.base.search import model as embedding_model
from core.base.store.binaries import installed_binaries
from core.base.store.cluster import Cluster
from core.base.store.database import fetch_value
from core.base.store.presence_connection import is_up
from core.base.store.store_session import open_store
from core.base.system import optional_packages
from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, load_settings
from core.control.reports import disk_reports
from core.team.limits import account_states
from core.team.permissions import rights
from core.team.workspace import people, sources, workspaces
from core.team.workspace.sources import Source
from core.work.delivery import pulls
from core.work.repositories import mirrors, source_inspection
from webview import server

MARKS = {"ok": "✓", "note": "!", "problem": "✗"}


class _Note(Exception):
    """Worth knowing, but the product runs."""


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
def doctor(as_json: bool) -> None:
    """Try each part, and say how to mend what fails.

    It tries git, the sandbox, each account, the chats, Postgres, sources and code hosts, and makes no model request.
    """
    settings = load_settings()
    cluster = Cluster(settings.home)
    try:
        findings = asyncio.run(_examine(settings, cluster))
    finally:
        cluster.leave()
    if as_json:
        click.echo(json.dumps(findings, indent=2))
    else:
        show_wrapped("\n".join(f"{MARKS[each['state']]} {each['part']}: {each['detail']}" for each in findings), "  ")
    if broken := [each["part"] for each in findings if each["state"] == "problem"]:
        raise Refusal(f"Not working: {', '.join(broken)}.")


async def _examine(settings: Settings, cluster: Cluster) -> list[dict[str, str]]:
    async def find(parts: dict[str, Callable[[Settings], Awaitable[str]]]) -> None:
        for part, look in parts.items():
            try:
                state, detail = "ok", await look(settings)
            except (_Note, Refusal, TryLater) as fault:
                state, detail = "note" if isinstance(fault, _Note) else "problem", str(fault)
            findings.append({"part": part, "state": state, "detail": detail})

    findings = [{"part": "state folder", "state": "ok", "detail": str(settings.home)}]
    usual = settings.account or settings.engine
    added = [name for name in accounts.added(settings.home) if name != usual]
    await find({"git": _git, "sandbox": _sandbox, "model": _account(usual)})
    await find({f"account {name}": _account(name) for name in added} | {"search": _search, "voice": _voice})
    await find({"browser": _browser})
    await find({line.platform.title: _platform(line) for line in lines(settings)})
    try:
        async with open_store(settings, cluster):
            await find(
                {f"account {name}": _account(name) for name in await _further_accounts(settings, [usual, *added])}
            )
            await find(
                {
                    "Postgres": _postgres,
                    "process": _process,
                    "people": _people,
                    "chats": _chats,
                    "sources": _sources,
                    "disk": _disk,
                }
            )
            await find({f"code host of {source.name}": _code_host(source) for source in await _on_code_hosts()})
    except Refusal as refusal:
        findings.append({"part": "Postgres", "state": "problem", "detail": str(refusal)})
    return findings


async def _git(settings: Settings) -> str:
    version = (await Repository(Path("/")).run("--version")).removeprefix("git version ")
    if [int(part) for part in version.split(".")[:2]] < [2, 29]:
        raise Refusal(f"git {version} is too old: install 2.29 or newer.")
    return version


async def _sandbox(settings: Settings) -> str:
    machine = await start_machine(settings)
    if not machine.runner.sandboxed:
        raise _Note(rights.describe(machine))
    return rights.describe(machine)


def _account(name: str) -> Callable[[Settings], Awaitable[str]]:
    async def look(settings: Settings) -> str:
        found = await account_check.check(settings, accounts.named(settings, name))
        if found.warning:
            raise _Note(found.warning)
        return found.text

    return look


async def _further_accounts(settings: Settings, tried: list[str]) -> list[str]:
    """The engines' own that some agent or role is on."""
    with suppress(Refusal):  # one that cannot be read has been reported
        used = [
            each.name
            for workspace in await workspaces.every()
            for each in await account_states.states(workspace.id, settings)
        ]
        return sorted(set(used) - set(tried))
    return []


async def _search(settings: Settings) -> str:
    known = embedding_model.known(settings)
    if known.problem:
        raise _Note(f"By words alone. {known.problem}")
    return f"By words and by {known.name}."


async def _voice(settings: Settings) -> str:
    if lack := optional_packages.lack_for("Voice notes"):
        raise _Note(lack)
    return f"Voice notes are transcribed on this machine, by the model {settings.whisper_model}."


async def _browser(settings: Settings) -> str:
    try:
        program = chromium_program.find(settings)
    except Refusal as refusal:
        raise _Note(f"Agents cannot open pages, and cards get no pictures. {refusal}") from None
    if not (optional_packages.has_playwright() or optional_packages.can_fetch()):
        raise _Note(optional_packages.NO_PLAYWRIGHT)
    return str(program)


def _platform(line: Line) -> Callable[[Settings], Awaitable[str]]:
    async def look(settings: Settings) -> str:
        return await try_token(line.platform)

    return look


async def _chats(settings: Settings) -> str:
    if not lines(settings):
        raise _Note(NO_CHAT)
    if troubled := [f"{each.platform} chat {each.chat}: {each.problem}" for each in await places.problems()]:
        raise _Note("\n  ".join(troubled))
    return "Nothing is held up."


async def _postgres(settings: Settings) -> str:
    version = str(await fetch_value("SHOW server_version")).split()[0]
    where = "outside" if settings.database_url else f"embedded, from {installed_binaries(settings.home)}"
    return f"{version}, {where}"


async def _process(settings: Settings) -> str:
    if await is_up():
        return "`up` is running."
    server.listen(settings.host, settings.port).close()
    return f"`up` is not running, and port {settings.port} is free for it."


async def _people(settings: Settings) -> str:
    counts = []
    for line in lines(settings):
        paired = {identity.account for identity in await people.accounts_on(line.platform.name) if not identity.listed}
        counts += [f"{count} on {line.platform.title}"] if (count := len(paired | set(line.owners))) else []
    if not counts:
        raise _Note("No phone is paired, so nobody is admitted. `pocketcrew up` shows the pairing code.")
    return ", ".join(counts)


async def _disk(settings: Settings) -> str:
    return await asyncio.to_thread(disk_reports.describe, settings.home)


async def _every_source() -> list[Source]:
    return [source for workspace in await workspaces.every() for source in await sources.of(workspace.id)]


async def _on_code_hosts() -> list[Source]:
    return [source for source in await _every_source() if source.lands_on_remote or source.label or source.reviews_by]


def _code_host(source: Source) -> Callable[[Settings], Awaitable[str]]:
    async def look(settings: Settings) -> str:
        async with await pulls.host_of(settings, source) as host:
            found = f"{await host.repository()} on {host.name}, as {await host.login()}"
            return found if await host.may_push() else f"{found}, who cannot push there"

    return look


async def _sources(settings: Settings) -> str:
    present = await _every_source()
    if not present:
        raise _Note("There are none yet: run `pocketcrew up FOLDER`.")
    for source in present:
        await source_inspection.inspect(settings.home, source.folder)
        if source.branch:
            await source_inspection.require_branch(mirrors.users_repository(source).path, source.branch)
    if unchecked := [source.name for source in present if source.branch and not source.check]:
        raise _Note(
            f"There are no checks for {', '.join(unchecked)}: set them with `pocketcrew source set --check CMD`."
        )
    return ", ".join(source.name for source in present)
