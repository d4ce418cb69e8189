"""pocketcrew beside nanobot and Hermes: python -m tests.benchmarks.side_by_side [PART...]

It first fetches the peers and the models, and then runs in a network namespace that has only loopback.
"""

import importlib
import os
import sys
import time

import click

from tests.benchmarks.side_by_side.contenders import PEERS, embedding_model
from tests.benchmarks.side_by_side.earlier import PROGRAM_VARIABLE

PARTS = ("race", "kills", "crowd", "busy", "endurance", "diffs", "earlier")
WITH_PEERS = {"race", "kills"}
NAMESPACE = ("bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--inside", is_flag=True, hidden=True)
def main(parts, inside):
    if "earlier" in parts and PROGRAM_VARIABLE not in os.environ:
        raise click.UsageError(f"`earlier` needs {PROGRAM_VARIABLE}, the path of the other checkout's `pocketcrew`.")
    parts = parts or [each for each in PARTS if each != "earlier" or PROGRAM_VARIABLE in os.environ]
    if not inside:
        _fetch(parts)
        os.execvp("bwrap", [*NAMESPACE, sys.executable, "-m", __package__, "--inside", *parts])
    started, missed = time.monotonic(), 0
    print(f"{os.cpu_count()} cores, with a load of {os.getloadavg()[0]:.1f} before the run.")
    for part in parts:
        for figure in _module(part).measure():
            print(figure, flush=True)
            missed += figure.is_missed
    print(f"Targets missed: {missed}. It took {(time.monotonic() - started) / 60:.0f} minutes.")
    sys.exit(bool(missed))


def _fetch(parts):
    embedding_model()
    for peer in PEERS if WITH_PEERS.intersection(parts) else ():
        peer.install()
    if "busy" in parts:
        _module("busy").fetch_models()


def _module(part):
    return importlib.import_module(f"{__package__}.{part}")


main()
