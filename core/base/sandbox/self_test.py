"""A script that tries to leave the sandbox, and the things it tries to reach."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from core.base.sandbox.views import Views

PASSED = "confined"
CANNOT_RUN = "does not run inside it"
_TOOLS = ("git --version", "make --version", "cc --version", "python3 --version", "node --version", "go version")
_SCRIPT = """
fail() {{ echo "$1"; exit 1; }}
[ -e ../readable/file ] && echo yes >file || fail "a view cannot be used"
[ -e ../secret ] && fail "the state folder can be read"
(echo no >../readable/file) 2>/dev/null && fail "a read-only view can be written"
(: <>/dev/tcp/127.0.0.1/{port}) 2>/dev/null && fail "the network can be reached"
[ "$(readlink /proc/self/ns/net)" = {network} ] && fail "the network is shared"
[ -e /proc/self/status ] && while read -r name value; do
    [ "$name" = CapEff: ] && [ "$value" != 0000000000000000 ] && fail "capabilities are kept"
done </proc/self/status
{tools}
echo {passed}
"""


@contextmanager
def escape_attempt(state: Path) -> Iterator[tuple[str, Views]]:
    """A script and its views. It prints `PASSED` last if it was confined, and otherwise what it could do."""
    with (
        tempfile.TemporaryDirectory(prefix="self-test-", dir=state) as name,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        readable, writable = Path(name, "readable"), Path(name, "writable")
        readable.mkdir()
        (readable / "file").touch()
        Path(name, "secret").touch()
        network = shlex.quote(os.path.realpath("/proc/self/ns/net").rpartition("/")[2])
        script = _SCRIPT.format(port=listener.getsockname()[1], network=network, tools=_tool_trials(), passed=PASSED)
        yield script, Views(cwd=writable, home=writable, readable=(readable,), writable=(writable,))


def _tool_trials() -> str:
    """On macOS, where a tool may need a file or a service that the profile leaves out. Only those that work outside."""
    if sys.platform != "darwin":
        return ""
    working = [command for command in _TOOLS if _works(command.split())]
    return "\n".join(f'{command} >/dev/null 2>&1 || fail "{command.split()[0]} {CANNOT_RUN}"' for command in working)


def _works(argv: list[str]) -> bool:
    with suppress(OSError, subprocess.SubprocessError):
        return bool(shutil.which(argv[0])) and not subprocess.run(argv, capture_output=True, timeout=10).returncode
    return False
