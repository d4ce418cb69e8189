"""The web app: the pages, the JSON API, a health check, and the MCP endpoint of outside engines."""

import asyncio
import importlib

from litestar import Litestar, asgi, get
from litestar.datastructures import Headers
from litestar.exceptions import NotAuthorizedException, ServiceUnavailableException
from litestar.types import ControllerRouterHandler, Receive, Scope, Send

from core.base.engines.common.mcp_router import McpRouter
from core.base.system import state_anchor
from core.base.system.imports import load_in_turn
from webview.site import Site


def create_app(mcp_router: McpRouter, site: Site | None = None) -> Litestar:
    """With no site it serves engines alone, as for a command that runs one without `up`."""

    @asgi("/mcp", copy_scope=True)
    async def mcp(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, bearer = Headers.from_scope(scope).get("authorization", "").partition(" ")
        brief = mcp_router.find(bearer) if scheme.lower() == "bearer" else None
        if brief is None:
            raise NotAuthorizedException(headers={"WWW-Authenticate": "Bearer"})
        # `mcp` is slow to import and large, and only outside engines need it.
        team_tools = await asyncio.to_thread(load_in_turn, importlib.import_module, "webview.mcp_endpoint")
        await team_tools.answer(brief, scope, receive, send)

    if site is None:
        return Litestar([healthz, mcp], openapi_config=None, logging_config=None)
    from webview import routes, webhook_routes

    self_guarded: list[ControllerRouterHandler] = [healthz, mcp, webhook_routes.router]
    if site.machine.settings.hub:
        from webview import hub

        self_guarded.append(hub.router("/hub", hub.Hub(site.machine.settings.home, site.presence)))
    return routes.whole_app(site, self_guarded)


@get("/healthz")
async def healthz() -> str:
    if not state_anchor.is_in_place():
        raise ServiceUnavailableException("The state folder has been moved or deleted.")
    return "ok"
