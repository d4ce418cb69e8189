"""The Seatbelt profile that confines one command on macOS, to what bubblewrap would show it."""

import json
import re
import subprocess
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from core.base.sandbox.bubblewrap import GIVEN, Sandbox
from core.base.sandbox.proxy import Proxy
from core.base.sandbox.socket_bridge import Ports, SocketBridge
from core.base.sandbox.views import Views

NETSTAT = "/usr/sbin/netstat"
_LISTENING = re.compile(r"^(?:tcp|udp)\S* +\d+ +\d+ +\S+\.(\d+) +\*\.\*", re.MULTILINE)
_BASE = """(version 1)
(deny default)
(allow process-exec process-fork pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup (global-name "com.apple.PowerManagement.control"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.trustd.agent")
  (global-name "com.apple.system.opendirectoryd.membership") (global-name "com.apple.system.logger")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.system.notification_center"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx")
  (literal "/dev/stdin") (literal "/dev/stdout") (literal "/dev/stderr") (subpath "/dev/fd"))"""
"""Java and V8 ask about the processor by those two writes. Only a terminal made inside has that extension."""
_JAVA_ON_IPV4 = "_JAVA_OPTIONS=-Djava.net.preferIPv4Stack=true"
"""Java reaches the loopback as ::ffff:127.0.0.1, which no rule can name."""
_WHOLE_NETWORK = """(allow network* system-socket)
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.dnssd.service"))"""


class Seatbelt(Sandbox):
    contains = False

    def prefix(
        self, views: Views, scratch: Path, *, network: bool, bridge: SocketBridge, tmp: Path | None = None
    ) -> list[str]:
        temporary = tmp or scratch / "tmp"  # there is no private /tmp
        temporary.mkdir(exist_ok=True)
        views = replace(views, readable=(*views.readable, scratch / GIVEN), writable=(*views.writable, temporary))
        profile = [_BASE, *self._rules(views, network=network), *_own_sockets(views)]
        profile += [_WHOLE_NETWORK] if network else _loopback(bridge)
        # xcrun's usual cache is shared with programs outside, which would run whatever a command wrote into it.
        variables = [f"TMPDIR={temporary}", f"xcrun_db={temporary / 'xcrun_db'}"]
        if not network:
            variables.append(_JAVA_ON_IPV4)
        return [self._program, "-p", "\n".join(profile), "/usr/bin/env", *variables]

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


def _own_sockets(views: Views) -> list[str]:
    """Unix sockets in the folders that it may write, as tsx and Gradle make them."""
    rules = ["(allow system-socket (socket-domain AF_UNIX))"]
    for folder in (*views.writable, views.home):
        rules.append(f"(allow network-bind network-inbound (local unix-socket (subpath {_quoted(folder)})))")
        rules.append(f"(allow network-outbound (remote unix-socket (subpath {_quoted(folder)})))")
    return rules


def _loopback(bridge: SocketBridge) -> list[str]:
    """Tests listen on ports of their own choosing. So every port is open but those that are in use already."""
    in_use = _ports_in_use()
    rules = ['(allow network-bind network-inbound (local ip "localhost:*"))']
    if in_use is not None:
        rules.append('(allow network-outbound (remote ip "localhost:*"))')
    allowed = set(filter(None, (bridge.port, *bridge.ports.reached, *bridge.ports.own)))
    rules += [f'(deny network-outbound (remote ip "localhost:{port}"))' for port in sorted((in_use or set()) - allowed)]
    return rules + [f'(allow network-outbound (remote ip "localhost:{port}"))' for port in sorted(allowed)]


def _ports_in_use() -> set[int] | None:
    """None if that cannot be told. psutil would need root for it."""
    try:
        listing = subprocess.run([NETSTAT, "-an"], capture_output=True, text=True, timeout=10, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    return {int(port) for port in _LISTENING.findall(listing)} or None


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)
