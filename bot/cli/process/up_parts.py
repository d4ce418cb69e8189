"""Wires the whole product together, for `up`."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pgqueuer  # noqa: F401  # with the rest, while Postgres starts

from bot.chat.outgoing import outbox
from bot.cli.common.screen import show, show_event
from bot.cli.process import chat_platforms, restart_loop
from bot.cli.source import describe
from core.base.engines.catalogue import Engines, describe_model, load_ahead
from core.base.engines.common.mcp_router import McpRouter
from core.base.sandbox.machine import Machine, start_machine
from core.base.store.cluster import Cluster
from core.base.store.presence_connection import Presence
from core.base.system import web_address
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.admin import source_acts, web_key_acts
from core.control.actions.knowledge import embedding_acts
from core.control.reports import budget_reports
from core.control.triggers import full_disk
from core.control.triggers.hub_poll import keep_in_touch
from core.control.triggers.minute_timer import keep_time
from core.control.triggers.watchdog_loop import keep_watch
from core.control.turns.drain import Shutdown
from core.control.turns.main_loop import run_crew
from core.team.permissions import rights
from core.team.workspace import events, people, sources, workspaces
from core.team.workspace.events import Event
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from webview import server
from webview.site import Site

LAST_WORDS_SECONDS = 3
DOORWAY_SECONDS = 10
ALREADY_RUNNING = (
    "pocketcrew is already running on this state folder: use that one (`pocketcrew web link` signs you in), "
    "or stop it first."
)


@dataclass(frozen=True)
class Wishes:
    folder: Path | None = None
    check: str | None = None
    setup: str | None = None
    workspace: str | None = None
    pair: bool = False


async def serve(settings: Settings, cluster: Cluster, wishes: Wishes) -> None:
    """Until a signal comes."""
    load_ahead(settings)
    await restart_loop.stay(settings, cluster, partial(_live, await start_machine(settings), cluster, wishes))


async def _live(
    machine: Machine, cluster: Cluster, wishes: Wishes, presence: Presence, shutdown: Shutdown, is_first: bool
) -> None:
    """After an outage there is nothing to arrange or announce."""
    settings = machine.settings
    if not await presence.become_up():
        raise restart_loop.Occupied(ALREADY_RUNNING)
    with server.listen(settings.host, settings.port) as listener:
        web_address.note_port(settings, listener.getsockname()[1])
        new_workspace = await _arrange(machine, wishes) if is_first else None
        mcp_router, site = McpRouter.at(listener), Site(machine, presence)
        parts = [
            _echo_events(presence),
            chat_platforms.serve(settings, presence, pair=is_first and wishes.pair, switch_to=new_workspace, site=site),
            run_crew(machine, Engines(machine, mcp_router), presence, shutdown),
            keep_time(settings),
            full_disk.watch(settings.home),
            keep_in_touch(settings.home, presence),
            keep_watch(machine, presence),
            embedding_acts.keep_filled(settings, presence, _show_if_heard),
            server.serve(listener, mcp_router, site),
            _open_doorway(settings, cluster),
        ]
        await restart_loop.side_by_side(presence, parts, _last_words(settings, shutdown))


async def _last_words(settings: Settings, shutdown: Shutdown) -> None:
    """What the last turns said gets a moment to go out. The rest does at the next start."""
    await shutdown.is_over.wait()
    with suppress(TimeoutError):
        async with asyncio.timeout(LAST_WORDS_SECONDS):
            while settings.has_chat and await outbox.is_behind():
                await asyncio.sleep(0.05)


async def _open_doorway(settings: Settings, cluster: Cluster) -> None:
    """The workers' address may come up after Postgres has, as a VPN's does."""
    while not settings.database_url and (closed := cluster.closed_doorway):
        await asyncio.sleep(DOORWAY_SECONDS)
        if closed == cluster.closed_doorway and not closed.obstacle:
            await asyncio.to_thread(cluster.restart)


async def _arrange(machine: Machine, wishes: Wishes) -> int | None:
    """Make or find the source, and say how things stand. Returns the workspace, if it is a new one."""
    person, settings, known = await people.at_terminal(), machine.settings, await workspaces.every()
    chosen = None
    if wishes.folder or not known:
        folder = wishes.folder or Path.cwd()
        source = await source_acts.adopt_folder(
            person, settings.home, folder, wishes.workspace, setup=wishes.setup, check=wishes.check
        )
        chosen = None if source.workspace in [each.id for each in known] else source.workspace
    elif wishes.check is not None or wishes.setup is not None:
        source = sources.choose(await sources.of(workspaces.choose(known, wishes.workspace).id), None)
        await source_acts.configure_source(person, source, setup=wishes.setup, check=wishes.check)
    for workspace in await workspaces.every():
        show(
            f"Workspace {workspace.name}" + (" (paused: `pocketcrew resume` goes on)" if workspace.paused else ""),
            bold=True,
        )
        for source in await sources.of(workspace.id):
            show(await _looked_at_afresh(person, source))
        show(await budget_reports.in_brief(workspace.id))
    show(rights.describe(machine))
    show(describe_model(settings))
    show(f"The web view is at {web_address.best(settings)}: `pocketcrew web link`, or /web in chat, signs you in.")
    if not settings.has_chat:
        await _offer_web_chat(person, settings, chosen or (await workspaces.every())[0].id)
    if settings.hub:
        show(f"The mail hub is at {web_address.best(settings)}/hub")
    return chosen


async def _looked_at_afresh(person: Person, source: Source) -> str:
    """One source that cannot be read must not keep the others, and chat, from starting."""
    if not source.folder.is_dir():
        return describe(source)
    try:
        return describe((await source_acts.configure_source(person, source)).facts)
    except Refusal as refusal:
        return f"  {source.name}: {refusal}"


async def _offer_web_chat(person: Person, settings: Settings, workspace_id: int) -> None:
    link = await web_key_acts.new_link(person, web_address.best(settings))
    show(f"\nWrite to the team in your browser. {link.sentence}", bold=True)
    show(f"{link.facts}&w={workspace_id}&page=chat\n")


async def _echo_events(presence: Presence) -> None:
    with presence.watch(events.TOPIC) as new_events:
        while True:
            # A draft may be gone by now.
            for event in await Event.query("SELECT * FROM event WHERE id = $1", await new_events.get()):
                with suppress(BrokenPipeError):
                    await show_event(event)


def _show_if_heard(text: str) -> None:
    with suppress(OSError):  # nobody reads it, or its disk is full
        show(text)
