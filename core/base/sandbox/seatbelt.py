"""The Seatbelt profile that confines one command on macOS, to what bubblewrap would show it."""

import json
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from core.base.sandbox.bubblewrap import GIVEN, Sandbox
from core.base.sandbox.proxy import Proxy
from core.base.sandbox.socket_bridge import Ports, SocketBridge
from core.base.sandbox.views import Views

_BASE = """(version 1)
(deny default)
(allow process-exec process-fork pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.trustd.agent")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.system.notification_center"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx")
  (literal "/dev/stdin") (literal "/dev/stdout") (literal "/dev/stderr") (subpath "/dev/fd"))"""
_WHOLE_NETWORK = """(allow network* system-socket)
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.dnssd.service"))"""


class Seatbelt(Sandbox):
    contains = False

    def prefix(
        self, views: Views, scratch: Path, *, network: bool, bridge: SocketBridge, tmp: Path | None = None
    ) -> list[str]:
        reached = filter(None, (bridge.port, *bridge.ports.reached, *bridge.ports.own))
        way_out = "\n".join(
            [
                *(f'(allow network-outbound (remote ip "localhost:{port}"))' for port in reached),
                *(f'(allow network-bind network-inbound (local ip "localhost:{port}"))' for port in bridge.ports.own),
            ]
        )
        temporary = tmp or scratch / "tmp"  # there is no private /tmp
        temporary.mkdir(exist_ok=True)
        views = replace(views, readable=(*views.readable, scratch / GIVEN), writable=(*views.writable, temporary))
        profile = [_BASE, *self._rules(views, network=network), _WHOLE_NETWORK if network else way_out]
        return [self._program, "-p", "\n".join(profile), "/usr/bin/env", f"TMPDIR={temporary}"]

    def given_as_seen(self, scratch: Path) -> Path:
        return scratch / GIVEN

    @asynccontextmanager
    async def bridge(self, proxy: Proxy, ports: Ports, given: Path) -> AsyncIterator[SocketBridge]:
        """The loopback is the machine's, so all of it but the command's own ports is reached through the proxy."""
        own = ",".join(f"{name}:{port}" for name in ("localhost", "127.0.0.1") for port in (*ports.reached, *ports.own))
        async with proxy.on_loopback() as port:
            ssh = f"ssh -o 'ProxyCommand=nc -X connect -x 127.0.0.1:{port} %h %p'"
            yield SocketBridge(port, ports=ports, env={"no_proxy": own, "NO_PROXY": own, "GIT_SSH_COMMAND": ssh})

    def _rules(self, views: Views, *, network: bool) -> Iterator[str]:
        """Outer paths come first, and the last rule that matches decides."""
        layout, links = self._layout(views, network=network)
        for path, rule in sorted(layout.items()):
            where = f"(subpath {_quoted(path)})"
            yield f"({'deny' if rule == 'mask' else 'allow'} file-read* file-map-executable {where})"
            yield f"({'allow' if rule == 'write' else 'deny'} file-write* {where})"
        reached = [views.cwd, *links, *(path for path, rule in layout.items() if rule != "mask")]
        on_the_way = sorted({step for path in reached for step in (path, *path.parents)})
        yield f"(allow file-read-metadata {' '.join(f'(literal {_quoted(path)})' for path in on_the_way)})"


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)
