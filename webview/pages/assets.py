"""Styles, scripts, icons and the manifest. They are the same for everyone, and the sign-in page needs them."""

from typing import Any

from litestar import Response, Router, get
from litestar.datastructures import CacheControlHeader
from litestar.params import FromPath
from litestar.static_files import create_static_files_router

from core.team.workspace.workspaces import valid_accent
from webview.render import colours
from webview.render.templates import ASSETS, STATIC

FOR_GOOD = CacheControlHeader(max_age=365 * 24 * 3600, immutable=True)


@get(ASSETS + "-accent/{digits:str}", media_type="text/css", cache_control=FOR_GOOD)
async def accent(digits: FromPath[str]) -> str:
    return colours.stylesheet(valid_accent(digits))


@get("/manifest.webmanifest")
async def manifest() -> Response[dict[str, Any]]:
    icons = [
        {"src": f"{ASSETS}/icon-{size}.png", "sizes": f"{size}x{size}", "type": "image/png", "purpose": purpose}
        for size in (192, 512)
        for purpose in ("any", "maskable")
    ]
    about = {"id": "/", "name": "pocketcrew", "short_name": "pocketcrew", "start_url": "/", "display": "standalone"}
    looks = {"background_color": "#14161b", "theme_color": "#14161b", "icons": icons}
    return Response(about | looks, media_type="application/manifest+json")


router = Router(
    "/", route_handlers=[accent, manifest, create_static_files_router(ASSETS, [STATIC], cache_control=FOR_GOOD)]
)
