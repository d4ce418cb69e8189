"""Which hosts may be reached. A host is a name for ports 80 and 443, or name:port; `*.name` covers those under it."""

import ipaddress
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from core.base.system.refusal import Refusal

Access = Literal["full", "download", "public download", "none"]
"""A public download is one for which the host's address must not be on this machine or a private network."""
Obstacle = Literal["host", "upload", "certificate", "folder"]
"""Why a host was tried in vain: it is not allowed, it is for downloads only, its HTTPS could not be looked into, or
only other folders of it may be read."""

_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")


@dataclass(frozen=True)
class AllowList:
    allowed: tuple[str, ...] = ()
    """By a person, and so for anything."""
    denied: tuple[str, ...] = ()
    is_open: bool = False
    """Whether every host that is not denied is allowed."""
    downloads: tuple[str, ...] = ()
    """For reading only: the well-known hosts, and the user's own mirrors."""
    public_downloads: tuple[str, ...] = ()
    """Likewise, and only at a public address: those that a repository's files name."""
    kept_to_downloads: tuple[str, ...] = ()
    """Those of which a person has denied anything more."""

    def denies(self, host: str) -> bool:
        """On any port, unless the rule names one."""
        return any(covers(rule, host) or covers(rule, re.sub(r":[0-9]+$", "", host)) for rule in self.denied)

    def access_to(self, host: str) -> Access:
        if self.denies(host):
            return "none"
        is_allowed = self.is_open or any(covers(rule, host) for rule in self.allowed)
        if is_allowed and host not in self.kept_to_downloads:
            return "full"
        if host in self.downloads:
            return "download"
        return "public download" if host in self.public_downloads else "none"

    def ports_of(self, name: str) -> list[int]:
        """Those that are listed with this name."""
        listed = (rule.rpartition(":") for rule in (*self.allowed, *self.downloads, *self.public_downloads))
        return [int(port) for rule, _, port in listed if port.isdigit() and covers(rule, name)]

    def settles(self, host: str) -> bool:
        """Whether a person has said yes or no to it, so that there is nothing left to ask."""
        return self.denies(host) or host in self.kept_to_downloads or self.access_to(host) == "full"


def covers(rule: str, host: str) -> bool:
    return host.endswith(rule[1:]) if rule.startswith("*.") else host == rule


def named(name: str, port: int | None) -> str:
    """One spelling for each host. Raises ValueError for what is none."""
    name = name.lower().removesuffix(".")
    if ":" in name:
        name = f"[{ipaddress.IPv6Address(name.replace('%', '/'))}]"
    elif not _NAME.fullmatch(name := name.encode("idna").decode()):
        raise ValueError(name)
    return name if port in (None, 80, 443) else f"{name}:{port}"


def valid_rule(text: str) -> str:
    """A person may paste a whole address."""
    rest = text.strip().partition("://")[2] or text.strip()
    wild = "*." if rest.startswith("*.") else ""
    try:
        address = urlsplit(f"//{rest.removeprefix(wild)}")
        return wild + named(address.hostname or "", address.port)
    except ValueError:
        raise Refusal(f"{text[:80]!r} is not a host: write it as example.com, *.example.com or name:8080.") from None


def in_addresses(text: str) -> tuple[str, ...]:
    """The hosts of the web addresses in `text`."""
    found = []
    for url in dict.fromkeys(re.findall(r"""https?://[^\s,|"'<>/*\\(){}]+""", text)):
        with suppress(Refusal):
            found.append(valid_rule(url))
    return tuple(dict.fromkeys(found))


def name_and_port(host: str) -> tuple[str, int | None]:
    address = urlsplit(f"//{host}")
    return address.hostname or "", address.port
