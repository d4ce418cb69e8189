"""A script that tries to leave the sandbox, and the things it tries to reach."""

import os
import shlex
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.base.sandbox.views import Views

PASSED = "confined"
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
        script = _SCRIPT.format(port=listener.getsockname()[1], network=network, passed=PASSED)
        yield script, Views(cwd=writable, home=writable, readable=(readable,), writable=(writable,))
