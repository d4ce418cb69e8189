"""Which repository a remote is, and what a pasted address names. These are pure rules."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from core.base.system.refusal import Refusal

_REMOTE = re.compile(r"(?:(\w+)://)?(?:[^/]*@)?([\w.-]+)(?::(\d+)/|[:/]/?)([\w.-]+(?:/[\w.-]+)+)/?", re.ASCII)
_PASTED = re.compile(
    r"(?<![\w.-])(?:www\.)?([\w.-]+(?::\d+)?(?:/[\w.-]+){2,24}?)(?:/-)?"
    r"/(issues|work_items|pulls?|merge_requests)/([0-9]{1,9})\b",
    re.ASCII,
)
_USUAL_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Pasted:
    place: str
    """The repository's web address, with no scheme."""
    number: int
    is_pull: bool


def repository_at(remote: str, site: str) -> str:
    """As "owner/name", or with GitLab's subgroups; empty for a remote that is not at the web address `site`.

    SSH has a port of its own and no part of the site's path, and its configuration often adds to the host, as in
    github.com-work.
    """
    match, there = _REMOTE.fullmatch(remote.strip()), urlsplit(site)
    if not (match and there.hostname):
        return ""
    scheme, host, port, path = (match[1] or "ssh").lower(), match[2].lower(), match[3], match[4].removesuffix(".git")
    if scheme not in _USUAL_PORTS:
        return path if re.fullmatch(rf"(ssh\.|altssh\.)?{re.escape(there.hostname)}(-[\w-]+)?", host) else ""
    has_its_port = _unusual(int(port or 0), scheme) == _unusual(there.port or 0, there.scheme)
    folder = f"{there.path.strip('/')}/".lstrip("/")
    is_there = has_its_port and host in (there.hostname, f"www.{there.hostname}") and path.startswith(folder)
    return path.removeprefix(folder) if is_there else ""


def _unusual(port: int, scheme: str) -> int:
    return 0 if port == _USUAL_PORTS[scheme] else port


def of_fork(remote: str, repository: str, fork: str) -> str:
    """It is reached as the remote is, so with the same login."""
    before, _, after = remote.rpartition(repository)
    return before + fork + after


def item_in(text: str) -> Pasted:
    if not (match := _PASTED.search(text[:2000])):
        raise Refusal("Give the address of an issue or a pull request, such as https://github.com/acme/shop/issues/12.")
    return Pasted(match[1], int(match[3]), match[2] not in ("issues", "work_items"))
