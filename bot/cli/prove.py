"""`prove`."""

import asyncio
import json
import signal
from pathlib import Path

import click

from bot.cli.common.screen import show
from core.base.system.settings import PREFIX, Settings, load_settings
from core.work.proof import proof_text, standalone
from core.work.proof.proofs import Proof

NO_SANDBOX = f"The repository's code runs with no sandbox, as {PREFIX}PERMISSIONS=trust says."


@click.command()
@click.argument("revision", default="HEAD")
@click.option("--base", metavar="REVISION", help="What to compare it with, in place of its first parent.")
@click.option("--setup", metavar="CMD", help="The command that installs what the check needs. It is detected.")
@click.option("--check", metavar="CMD", help="The command that runs the tests. It is detected.")
@click.option("--junit", metavar="FILE", default="", help="The JUnit file that the check writes, for another runner.")
@click.option("--require-proven", is_flag=True, help="Exit with 1 unless the commit is proven.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
def prove(
    revision: str,
    base: str | None,
    setup: str | None,
    check: str | None,
    junit: str,
    require_proven: bool,
    as_json: bool,
) -> None:
    """Tell whether a commit's tests prove it, in any checkout. It needs no model and no database."""
    settings = load_settings()
    if settings.permissions == "trust":
        click.echo(NO_SANDBOX, err=True)
    try:
        proof = asyncio.run(_prove(settings, standalone.Request(Path.cwd(), revision, base, setup, check, junit)))
    except asyncio.CancelledError:
        raise SystemExit(128 + signal.SIGTERM) from None
    if as_json:
        click.echo(json.dumps(proof.facts(), indent=2))
    else:
        show_proof(proof)
    if require_proven and proof.verdict != "proven":
        raise SystemExit(1)


async def _prove(settings: Settings, request: standalone.Request) -> Proof:
    """A CI that cancels its job sends SIGTERM, which has to clear up as Ctrl-C does."""
    proving = asyncio.create_task(standalone.prove(settings, request))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, proving.cancel)
    return await proving


def show_proof(proof: Proof) -> None:
    show(f"{proof.commit[:10]}, against {proof.base[:10]}: {proof.verdict} ({proof.seconds:g} s)", bold=True)
    show("\n".join(filter(None, [*proof_text.alarms(proof), *proof_text.findings(proof), proof.failure])))
