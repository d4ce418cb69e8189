"""`hub`."""

import asyncio
import signal
from contextlib import suppress
from pathlib import Path

import click

from bot.cli.common import attach_option
from bot.cli.common.screen import show
from bot.cli.common.session import Session, run_with_cluster, with_session
from bot.cli.process.store_anchor import anchored, pause_after_outage, present_in_store
from core.base.hub.wire import USUAL_PORT
from core.base.store.cluster import Cluster
from core.base.store.database import OUTAGES, StoreUnavailable
from core.base.store.presence_connection import is_up
from core.base.system import web_address
from core.base.system.logs import start_logging
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, load_settings, save_settings
from core.control.actions.messages import hub_mail_acts, hub_member_acts
from core.control.reports import hub_reports as report
from core.control.triggers.hub_poll import collect, run_errands
from core.team.messages import hub_contacts
from core.team.messages.hub_contacts import HubLink, OutsideMail

ON_OR_OFF = click.argument("state", type=click.Choice(["on", "off"], case_sensitive=False), default="on")


@click.group()
def hub() -> None:
    """Mail and files between organisations. They go through a hub of pocketcrew's or Orgtree's."""


@hub.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on; by default 127.0.0.1.")
@click.option("--port", default=USUAL_PORT, type=click.IntRange(0, 65535), help=f"By default {USUAL_PORT}.")
def serve(host: str, port: int) -> None:
    """Run a hub and nothing else, until Ctrl-C. Anyone who can reach it can register."""

    async def run(settings: Settings, cluster: Cluster) -> None:
        start_logging(settings)
        if running := asyncio.current_task():
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, running.cancel)
        with suppress(asyncio.CancelledError):
            async with anchored(settings, cluster):
                taken = await _serve_until_outage(settings, cluster, host, port)
                while True:
                    await pause_after_outage(settings, cluster)
                    with suppress(StoreUnavailable, OSError, *OUTAGES):
                        await _serve_until_outage(settings, cluster, host, taken)

    run_with_cluster(run)


@hub.command("host")
@ON_OR_OFF
def host_in_up(state: str) -> None:
    """Have `up` serve a hub at /hub of its web server, from its next start."""
    settings = load_settings()
    save_settings(settings.home, {"hub": "true" if state == "on" else ""})
    where = f"a hub at {web_address.best(settings)}/hub" if state == "on" else "no hub"
    show(f"From its next start, `up` serves {where}.")


@hub.command()
@click.argument("address")
@click.option("--as", "name", default="", metavar="NAME", help="Your organisation's name; by default the workspace's.")
@click.option("--about", default="", help="A line that others see beside it.")
@with_session
async def join(session: Session, address: str, name: str, about: str) -> None:
    """Register this workspace at the hub at ADDRESS."""
    joined = await hub_member_acts.join(session.person, await session.workspace(), address, name, about)
    hint = "`pocketcrew hub writer ceo` lets the CEO answer."
    session.say(f"{joined.sentence}\n{hint}", {"hub": joined.facts.url, "address": joined.facts.slug})


@hub.command()
@with_session
async def leave(session: Session) -> None:
    """Leave the hub. Joining it again gives the same address."""
    done = await hub_member_acts.leave(session.person, (await session.workspace()).id)
    session.say(done.sentence)


@hub.command("list")
@with_session
async def list_others(session: Session) -> None:
    """Show your address, the other organisations, and who may write."""
    facts = await report.status(await _link(session))
    session.say(report.status_as_text(facts, len(facts["others"])), facts)


@hub.command()
@click.argument("who")
@with_session
async def allow(session: Session, who: str) -> None:
    """Let an organisation write to the CEO, and be written to."""
    done = await hub_member_acts.set_standing(session.person, await session.workspace(), who, "allowed")
    session.say(done.sentence)


@hub.command()
@click.argument("who")
@with_session
async def block(session: Session, who: str) -> None:
    """Drop all mail from and to an organisation."""
    done = await hub_member_acts.set_standing(session.person, await session.workspace(), who, "blocked")
    session.say(done.sentence)


@hub.command()
@click.argument("agent")
@ON_OR_OFF
@with_session
async def writer(session: Session, agent: str, state: str) -> None:
    """Let an agent write to other organisations, or no longer."""
    done = await hub_member_acts.set_writer(session.person, (await session.workspace()).id, agent, may=state == "on")
    session.say(done.sentence)


@hub.command()
@click.argument("who")
@click.argument("body", nargs=-1)
@attach_option.ATTACH
@with_session
async def send(session: Session, who: str, body: tuple[str, ...], attach: tuple[Path, ...]) -> None:
    """Write to an organisation yourself. If the hub is away, `up` sends it later."""
    link, paths = await _link(session), await attach_option.keep(session, attach)
    sent = await hub_mail_acts.send_as_person(session.person, await session.workspace(), who, " ".join(body), paths)
    problem = await _stand_in_for_up(session, link)
    row = await report.row(session.settings.home, link, await OutsideMail.get(sent.facts.id))
    if row["state"] == "failed":
        raise Refusal(f"It was not sent. {row['problem']}")
    problem = problem or row["problem"]
    session.say(f"It waits here. {problem}" if problem else sent.sentence, row)


@hub.command("mail")
@click.option("--limit", default=20, type=click.IntRange(1, 10_000), metavar="N", help="How many; by default 20.")
@with_session
async def show_mail(session: Session, limit: int) -> None:
    """List the latest mail in and out, with how far each has come."""
    link = await _link(session)
    problem = await _stand_in_for_up(session, link)
    rows = [await report.row(session.settings.home, link, each) for each in await hub_contacts.latest(link, limit)]
    session.say(f"{report.mail_as_text(rows, 2000, with_paths=True)}\n\n{problem}".strip(), rows)


async def _link(session: Session) -> HubLink:
    return await hub_contacts.require_hub((await session.workspace()).id)


async def _stand_in_for_up(session: Session, link: HubLink) -> str:
    """One round with the hub, if `up` is not running. Returns what is wrong with the hub."""
    if await is_up():
        return str(link.problem)
    try:
        await collect(link, 0)
        await run_errands(session.settings.home, link)
    except Refusal as refusal:
        return str(refusal)
    return ""


async def _serve_until_outage(settings: Settings, cluster: Cluster, host: str, port: int) -> int:
    """Returns the port that it had."""
    from webview import server
    from webview.hub import Hub, standalone

    async with present_in_store(settings, cluster) as presence:
        listener = server.listen(host, port, named=("--host", "--port"))
        port = int(listener.getsockname()[1])
        show(f"The hub is at http://{f'[{host}]' if ':' in host else host}:{port}")
        async with asyncio.TaskGroup() as tasks:
            serving = tasks.create_task(server.serve_app(listener, lambda: standalone(Hub(settings.home, presence))))
            await presence.lost.wait()
            serving.cancel()
    return port
