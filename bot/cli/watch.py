"""`watch`."""

from pathlib import Path
from typing import Any

import click

from bot.cli.common.session import Session, plain, with_session
from core.control.actions.automation import watchdog_acts
from core.control.actions.automation.watchdog_acts import Watch
from core.control.reports import watchdog_reports
from core.team.automation.watchdogs import KINDS, Kind


@click.group()
def watch() -> None:
    """Watchdogs, which wait for something with no model. They look while `up` runs."""


@watch.command("list")
@with_session
async def list_watchdogs(session: Session) -> None:
    """List the watchdogs, the agents' too."""
    found = await watchdog_reports.watchdogs_of((await session.workspace()).id)
    session.say("\n".join(each.summary for each in found) or watchdog_reports.NO_WATCHDOGS, list(map(plain, found)))


@watch.command()
@click.argument("kind", type=click.Choice(KINDS, case_sensitive=False))
@click.argument("target")
@click.option("--pattern", metavar="REGEX", default="", help="What a log's line or a command's output must match.")
@click.option("--silent", "silence", metavar="MINUTES", type=float, default=0, help="Bark when it does not happen.")
@click.option("--wake", metavar="AGENT", default="", help="Wake this agent, in place of telling you.")
@click.option("--note", default="", help="Comes with the news: for an agent, what to do about it.")
@click.option(
    "--every", metavar="SECONDS", type=int, default=0, help="Between looks; by default 5, and 60 for a command."
)
@click.option("--once", is_flag=True, help="Remove it after its first bark.")
@with_session
async def add(session: Session, kind: Kind, target: str, wake: str, once: bool, **more: Any) -> None:
    """Watch a file or folder, a log, a process by id or name, a command, or an event.

    The events are commit, filed, merged, closed and stuck. An issue's number may follow, as in "merged 3".
    """
    target = str(Path(target).expanduser().absolute()) if kind in ("file", "log") and target else target
    wanted = Watch(kind, target, repeats=not once, **more)
    added = await watchdog_acts.set_for_person(session.person, await session.thread(), wanted, session.settings, wake)
    session.say(added.sentence, plain(await watchdog_reports.watchdog_facts(added.facts)))


@watch.command()
@click.argument("number", type=int)
@with_session
async def remove(session: Session, number: int) -> None:
    """Remove a watchdog."""
    done = await watchdog_acts.remove(session.person, (await session.workspace()).id, number)
    session.say(done.sentence)
