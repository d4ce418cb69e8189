"""What every command in a checkout gets: the source's variables and ports, and ports and a name of its own."""

import hashlib
import re
import socket
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from string import Template

from core.base.sandbox.runner import Command
from core.base.sandbox.socket_bridge import Ports
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source

PORTS_EACH = 10
FIRST_PORTS = range(21000, 31000, PORTS_EACH)


def around(home: Path, source: Source, command: Command, *, publish: bool = False) -> Command:
    """`command`, as it runs in the checkout that is its working folder.

    With `publish`, and with `hosts` given, 127.0.0.1 at `own_ports(...)[0]` leads from outside the sandbox to what the
    command serves on $CREW_PORT (also $PORT), for as long as it runs. That is so with no sandbox too.
    """
    folder, environment = command.views.cwd, source.environment
    ports = own_ports(home, folder)
    own = {"CREW_PORT": str(ports[0]), "CREW_LAST_PORT": str(ports[-1]), "CREW_NAME": _name(source, folder)}
    given = {name: Template(value).safe_substitute(own) for name, value in environment.variables.items()}
    return replace(
        command,
        env=given | own | ({"PORT": own["CREW_PORT"]} if publish else {}) | dict(command.env),
        part=environment.part,
        ports=Ports(environment.ports, tuple(ports), (ports[0],) if publish else ()),
    )


def own_ports(home: Path, folder: Path) -> range:
    """A range is held by a link to the checkout, and is free again once that is gone."""
    (claims := home / "ports").mkdir(exist_ok=True)
    held = {int(link.name): link.readlink() for link in claims.iterdir()}
    for first in (first for first, holder in held.items() if holder == folder):
        return range(first, first + PORTS_EACH)
    for first in FIRST_PORTS:
        if first in held and not held[first].parent.exists():
            (claims / str(first)).unlink(missing_ok=True)
        ports = range(first, first + PORTS_EACH)
        if not (claims / str(first)).is_symlink() and all(map(_is_free, ports)):
            with suppress(FileExistsError):
                (claims / str(first)).symlink_to(folder)
                return ports
    raise Refusal("No range of ports is left for another clone: finish or cancel some issues.")


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.socket() as probe:
        probe.bind(("127.0.0.1", port))
        return True
    return False


def _name(source: Source, folder: Path) -> str:
    """Needs no quotes in SQL, and leaves room in Postgres's 63 characters for a suffix."""
    words = re.sub("[^a-z0-9]+", "_", source.name.lower())[:20].strip("_")
    return "_".join(filter(None, ["crew", words, hashlib.sha256(bytes(folder)).hexdigest()[:10]]))
