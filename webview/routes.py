"""The route table. Whatever is in `api.ROUTERS` or `pages.ROUTERS` is behind the guard, with nothing to remember."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version

from litestar import Litestar, Router
from litestar.config.compression import CompressionConfig
from litestar.datastructures import State
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme
from litestar.types import ControllerRouterHandler

from core.base.speech.speaker import Speaker
from core.base.speech.transcriber import Transcriber
from webview import api, failures, pages
from webview.access import guard, host_check
from webview.access.sign_in_limit import Tries
from webview.access.signatures import Signatures
from webview.access.visit import Visit
from webview.api import repeats
from webview.pages import assets, sign_in
from webview.previews.tickets import Door
from webview.site import Site

LARGEST_BODY = 4 * 2**20
SIGNED_IN = [host_check.known_host, guard.admit]


def whole_app(site: Site, self_guarded: Sequence[ControllerRouterHandler]) -> Litestar:
    return Litestar(
        [
            *self_guarded,
            Router(
                "/",
                route_handlers=[sign_in.router, assets.router],
                guards=[host_check.known_host],
                include_in_schema=False,
            ),
            Router("/", route_handlers=pages.ROUTERS, guards=SIGNED_IN, include_in_schema=False),
            Router("/api", route_handlers=api.ROUTERS, guards=SIGNED_IN, middleware=[repeats.answer_once]),
        ],
        state=new_state(site),
        request_class=Visit,
        request_max_body_size=LARGEST_BODY,
        lifespan=[_speech, _previews],
        before_send=[host_check.add_headers],
        exception_handlers={Exception: failures.answer},
        compression_config=CompressionConfig(
            "gzip", gzip_compress_level=6, exclude_opt_key="as_it_is", exclude="^/mcp"
        ),
        openapi_config=_openapi(),
        logging_config=None,
    )


def new_state(site: Site) -> State:
    """All that the app remembers, besides what its lifespan opens."""
    return State({"site": site, "tries": Tries(), "signatures": Signatures(), "attempts": {}})


@asynccontextmanager
async def _speech(app: Litestar) -> AsyncIterator[None]:
    settings = app.state.site.machine.settings
    async with Transcriber(settings) as app.state.transcriber, Speaker(settings) as app.state.speaker:
        yield


@asynccontextmanager
async def _previews(app: Litestar) -> AsyncIterator[None]:
    async with Door(app.state.site) as app.state.preview_door:
        yield


def _openapi() -> OpenAPIConfig:
    return OpenAPIConfig(
        "pocketcrew",
        version("pocketcrew"),
        description="The acts of the web view. A refusal is a status of 400 or more, with its reason in `error`.",
        use_handler_docstrings=True,
        components=Components(security_schemes={"token": SecurityScheme("http", scheme="bearer")}),
        security=[{"token": []}],
        render_plugins=[JsonRenderPlugin()],
        openapi_router=Router("/api", route_handlers=[], guards=SIGNED_IN, include_in_schema=False),
    )
