"""The code hosts that the settings name, and a connection to one repository on one of them."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from core.base.code_hosts import addresses, gh_login, gitea, github, gitlab
from core.base.code_hosts.protocol import CodeHost
from core.base.code_hosts.rest_client import Dialect, RestClient
from core.base.system.network import is_loopback, ssl_context
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, revealed

SECONDS = 20
OFF = "none"


class NoToken(Refusal):
    pass


@dataclass(frozen=True)
class Server:
    dialect: Dialect
    adapter: Callable[[RestClient], CodeHost]
    site: str
    """Where its pages and repositories are."""
    api: str
    given_token: str = field(repr=False)

    @property
    def name(self) -> str:
        return self.dialect.name

    async def token(self) -> str:
        found = "" if self.given_token == OFF else self.given_token
        if not self.given_token and self.dialect is github.DIALECT:
            found = await gh_login.token(urlsplit(self.site).netloc)
        if not found:
            raise NoToken(f"pocketcrew is not signed in to {self.name}: {self.dialect.how_to_sign_in}.")
        return found


@dataclass(frozen=True)
class Location:
    server: Server
    repository: str

    def is_like(self, other: "Location") -> bool:
        """No host minds the case of a name."""
        return (self.server.site, self.repository.lower()) == (other.server.site, other.repository.lower())


def servers(settings: Settings) -> list[Server]:
    hub, lab, tea = settings.github_api_url, settings.gitlab_url, settings.gitea_url
    # An API on this machine is a proxy for github.com.
    hub_host = "github.com" if is_loopback(hub) else urlsplit(hub).netloc.removeprefix("api.")
    found = [
        Server(github.DIALECT, github.GitHub, f"https://{hub_host}", hub, revealed(settings.github_token)),
        Server(gitlab.DIALECT, gitlab.GitLab, lab, f"{lab}/api/v4", revealed(settings.gitlab_token)),
        Server(gitea.DIALECT, gitea.Gitea, tea, f"{tea}/api/v1", revealed(settings.gitea_token)),
    ]
    return [each for each in found if each.site]


def how_to_know_more(settings: Settings) -> str:
    """Ends a sentence on what is at none of the servers."""
    known = ", ".join(urlsplit(each.site).netloc + urlsplit(each.site).path for each in servers(settings))
    return (
        f"a known host ({known}). For a server of your own, set POCKETCREW_GITLAB_URL, POCKETCREW_GITEA_URL or "
        "POCKETCREW_GITHUB_API_URL to its root address."
    )


def locate(settings: Settings, remote: str) -> Location | None:
    found = (Location(each, addresses.repository_at(remote, each.site)) for each in servers(settings))
    return next((each for each in found if each.repository), None)


@asynccontextmanager
async def connected(location: Location) -> AsyncIterator[CodeHost]:
    server, repository = location.server, location.repository
    headers = server.dialect.headers | {"Authorization": f"Bearer {await server.token()}", "User-Agent": "pocketcrew"}
    import httpx

    is_local = is_loopback(server.api)
    async with httpx.AsyncClient(
        base_url=server.api, headers=headers, timeout=SECONDS, verify=ssl_context(), trust_env=not is_local
    ) as http:
        yield server.adapter(RestClient(http, server.dialect, repository))
