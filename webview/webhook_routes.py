"""The routines' webhooks. They need no sign-in: each request carries its routine's token or signature."""

from typing import Any

from litestar import Request, Response, Router, post
from litestar.middleware.rate_limit import RateLimitConfig
from litestar.params import FromPath

from core.control.triggers import webhooks

REQUESTS_A_MINUTE = 120
RETRY_SECONDS = 600
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": str(RETRY_SECONDS)}}


@post("/{key:str}", request_max_body_size=webhooks.LARGEST_BODY, exclude_from_csrf=True, exclude_from_auth=True)
async def receive(request: Request[Any, Any, Any], key: FromPath[str]) -> Response[dict[str, object]]:
    try:
        receipt = await webhooks.receive(key, request.headers, await request.body())
    except webhooks.Rejected as rejected:
        return Response({"detail": str(rejected)}, status_code=rejected.status, headers=_HEADERS.get(rejected.status))
    return Response({"issue": receipt.issue, "is_new": receipt.is_new}, status_code=201 if receipt.is_new else 200)


router = Router(
    "/hooks", route_handlers=[receive], middleware=[RateLimitConfig(("minute", REQUESTS_A_MINUTE)).middleware]
)
