"""`worker`."""

import asyncio
import ipaddress
import shlex
from contextlib import suppress
from dataclasses import asdict
from urllib.parse import urlencode, urlsplit

import click

from bot.cli.common.session import Session, with_session
from core.base.store import remote_access
from core.base.store.cluster import Cluster
from core.base.store.database import fetch_value
from core.base.store.remote_access import Doorway
from core.base.store.rows import now
from core.base.store.store_session import open_store
from core.base.system import worker_home
from core.base.system.logs import start_logging
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, load_settings, revealed, save_settings, with_values
from core.control.actions.admin import worker_acts
from core.control.actions.admin.worker_acts import Invitation
from core.control.reports import worker_reports
from core.team.agents.workers import Worker

MOST_SKEW_SECONDS = 60
LABELS = click.option("--label", "labels", metavar="LABEL", multiple=True, help="Such as gpu; repeat it for several.")
WHEN_AWAY = click.option(
    "--when-away",
    type=click.Choice(["ask", "move"], case_sensitive=False),
    help="Whether its agents wait for it behind a card, or go on elsewhere by themselves.",
)


@click.group(invoke_without_command=True)
@click.pass_context
def worker(context: click.Context) -> None:
    """Other machines that run the team's turns. By itself, it runs this machine as the worker that it has joined as."""
    if context.invoked_subcommand is None:
        _work()


@worker.command()
@click.argument("name", default="")
@LABELS
@WHEN_AWAY
@click.option("--address", metavar="IP", default="", help="This machine's private address, if it has several.")
@click.option(
    "--port",
    metavar="N",
    type=click.IntRange(1024, 65535),
    help=f"Postgres's port, in place of {remote_access.USUAL_PORT}.",
)
@with_session
async def invite(
    session: Session, name: str, labels: tuple[str, ...], when_away: str | None, address: str, port: int | None
) -> None:
    """Print the one command that makes another machine a worker.

    The first time, the embedded Postgres restarts, to listen on a private address with TLS.
    """
    settings, cluster = session.settings, Cluster(session.settings.home)
    url, certificate = _outside_url(settings, address) if settings.database_url else "", ""
    wanted = None if url else _doorway(cluster, address, port)
    invited = await worker_acts.enrol(session.person, name, labels or None, moves=_moves(when_away))
    if wanted:
        role, password = await worker_acts.admit(invited)
        remote_access.make(cluster.data, wanted)
        url = f"postgresql://{role}:{password}@{wanted.address}:{wanted.port}/postgres"
        certificate = remote_access.certificate(cluster.data)
        if cluster.closed_doorway:
            start_logging(settings)  # or the pool's tracebacks about the restart would be printed
            await asyncio.to_thread(cluster.restart)
    code = Invitation(invited.id, url, certificate, worker_acts.shared_settings(settings)).code
    command = f"pocketcrew worker join {shlex.quote(code)}"
    session.say(
        f"On the machine that is to be {invited.name}, install this version of pocketcrew, and run:\n\n{command}\n\n"
        "Keep that as secret as a password: it opens the team's database, and holds your model's key.",
        {"name": invited.name, "command": command},
    )


@worker.command()
@click.argument("code", nargs=-1, required=True)
@click.option("--no-start", is_flag=True, help="Only join, and leave running it to `service install --worker`.")
def join(code: tuple[str, ...], no_start: bool) -> None:
    """Make this machine a worker, with the code from `worker invite`, and run it until Ctrl-C."""
    settings, invitation = load_settings(), worker_acts.read("".join(code))
    home, url = settings.home, invitation.url
    if not worker_home.worker_of(home) and Cluster(home).data.exists():
        raise Refusal(f"{home} has a team of its own: set POCKETCREW_HOME to another folder for the worker.")
    if invitation.certificate:
        (trusted := home / "main.crt").write_text(invitation.certificate)
        url += "?" + urlencode({"sslmode": "verify-ca", "sslrootcert": trusted})
    own = {name for name in settings.model_fields_set if name != "database_url"}
    values = {name: value for name, value in invitation.settings.items() if name not in own} | {"database_url": url}
    was = worker_home.worker_of(home)
    worker_home.note_worker(home, invitation.worker)
    try:
        name = asyncio.run(_try_out(with_values(settings, values), invitation.worker))
    except BaseException:
        worker_home.note_worker(home, was)
        raise
    save_settings(home, values)
    click.echo(
        f"This machine has joined as {name}. `pocketcrew worker` runs it, and so can `service install --worker`."
    )
    if not no_start:
        _work()


@worker.command("list")
@with_session
async def list_machines(session: Session) -> None:
    """List the machines, and the agents on each."""
    rows = [asdict(each) for each in await worker_reports.standings(session.person, (await session.workspace()).id)]
    listed = [row | {name: ", ".join(row[name]) for name in ("labels", "agents")} for row in rows]
    session.table(rows if session.as_json else listed, "")


@worker.command("set")
@click.argument("name")
@LABELS
@WHEN_AWAY
@with_session
async def set_worker(session: Session, name: str, labels: tuple[str, ...], when_away: str | None) -> None:
    """Replace a worker's labels (`none` for none), or say what happens when it is away."""
    done = await worker_acts.change(session.person, name, labels or None, moves=_moves(when_away))
    session.say(done.sentence)


@worker.command()
@click.argument("name")
@with_session
async def remove(session: Session, name: str) -> None:
    """Shut a worker out. Its agents go on elsewhere, from what they last stored."""
    done = await worker_acts.remove(session.person, name, is_embedded=not session.settings.database_url)
    session.say(done.sentence)


def _work() -> None:
    from bot.cli.process.worker_parts import work

    work()


def _moves(when_away: str | None) -> bool | None:
    return None if when_away is None else when_away == "move"


def _doorway(cluster: Cluster, address: str, port: int | None) -> Doorway:
    earlier = remote_access.of(cluster.data)
    address = earlier.address if earlier and not address else remote_access.private_address(address)
    wanted = Doorway(address, port or (earlier.port if earlier else remote_access.USUAL_PORT))
    if (wanted != earlier or cluster.closed_doorway) and (obstacle := wanted.obstacle):
        raise Refusal(f"Postgres cannot listen at {address}:{wanted.port} ({obstacle}): give --address or --port.")
    return wanted


def _outside_url(settings: Settings, address: str) -> str:
    """As another machine reaches it."""
    parts = urlsplit(url := revealed(settings.database_url))
    if address and parts.hostname:
        user, at, _ = parts.netloc.rpartition("@")
        return parts._replace(netloc=f"{user}{at}{address}{f':{parts.port}' if parts.port else ''}").geturl()
    is_local = parts.hostname in (None, "localhost")
    with suppress(ValueError):
        is_local |= ipaddress.ip_address(parts.hostname or "").is_loopback
    if is_local:
        raise Refusal(
            "POCKETCREW_DATABASE_URL names this machine by an address that no other has: have that Postgres listen "
            "on a private address, and give it with --address."
        )
    return url


async def _try_out(settings: Settings, worker_id: int) -> str:
    async with open_store(settings, Cluster(settings.home)):
        found = await Worker.first("SELECT * FROM worker WHERE id = $1 AND NOT removed", worker_id)
        skew = abs((await fetch_value("SELECT now()") - now()).total_seconds())
    if found is None:
        raise Refusal("That invitation was taken back: ask for a new one with `pocketcrew worker invite`.")
    if skew > MOST_SKEW_SECONDS:
        raise Refusal(f"This machine's clock is {skew / 60:.0f} minutes off the team's: set it, and join again.")
    return str(found.name)
