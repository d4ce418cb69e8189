"""The Host check, and the headers that every response carries."""

import ipaddress
from urllib.parse import urlsplit

from litestar.connection import ASGIConnection
from litestar.datastructures import MutableScopeHeaders
from litestar.types import Message, Scope

from core.base.system.settings import Settings
from core.team.workspace.people import NotAllowed
from webview.access.guard import Connection

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src blob:; connect-src 'self'; "
    "manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors "
)
TELEGRAM_WEB = "https://web.telegram.org"
"""It shows a Mini App in a frame."""
HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=(self)",
    "Cache-Control": "no-store",
}


async def known_host(connection: Connection, _: object) -> None:
    """A stranger's name that resolves to this machine would make their page one of ours. A bare address cannot."""
    given = connection.headers.get("host", "")
    if not _is_ours(given, connection.app.state.site.machine.settings):
        raise NotAllowed(
            f"The web view is not called {given[:100]}: set POCKETCREW_WEB_URL to the address that you use."
        )


async def add_headers(message: Message, scope: Scope) -> None:
    if message["type"] == "http.response.start":
        site = ASGIConnection(scope).app.state.get("site")
        is_mini_app = site and site.machine.settings.telegram_token and site.machine.settings.web_url
        headers = MutableScopeHeaders.from_message(message)
        policy = {"Content-Security-Policy": POLICY + (TELEGRAM_WEB if is_mini_app else "'none'")}
        for name, value in (policy | HEADERS).items():
            headers.setdefault(name, value)


def _is_ours(host: str, settings: Settings) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name not in ("localhost", settings.host.lower(), urlsplit(settings.web_url).hostname):
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
