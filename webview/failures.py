"""What a request that fails is answered: the refusal's own sentence, as JSON or as a page."""

from typing import Any

from litestar import MediaType, Request, Response
from litestar.exceptions import HTTPException, ValidationException

from core.base.store.database import OUTAGES
from core.base.system.logs import explain
from core.base.system.refusal import Clash, Refusal
from core.team.workspace.people import NotAllowed
from webview import field_errors
from webview.render.templates import as_text

FOR_PROGRAMS = ("/api/", "/mcp", "/hooks", "/healthz")
PLAINLY = {
    404: "There is nothing at this address.",
    405: "That cannot be done at this address.",
    413: "That is too large to send.",
}


def answer(request: Request[Any, Any, Any], error: Exception) -> Response[Any]:
    status, reason = read(error, is_reading=request.scope.get("method") == "GET")
    headers = error.headers if isinstance(error, HTTPException) else None
    if request.scope["path"].startswith(FOR_PROGRAMS) or request.scope.get("method") == "POST":
        ways = {"ways": error.ways} if isinstance(error, Clash) and error.ways else {}
        return Response({"error": reason, **ways}, status_code=status, headers=headers, media_type=MediaType.JSON)
    if status == 401 and "text/html" in request.headers.get("accept", ""):  # a browser, which has yet to say who it is
        return Response(as_text("page_loader.html"), status_code=200, media_type=MediaType.HTML)
    page = as_text("sign_in.html") if status == 401 else as_text("failure.html", reason=reason)
    return Response(page, status_code=status, headers=headers, media_type=MediaType.HTML)


def read(error: Exception, *, is_reading: bool = False) -> tuple[int, str]:
    match error:
        case NotAllowed():
            return 403, str(error)
        case Clash():
            return 409, str(error)
        case Refusal():
            return 404 if is_reading else 400, str(error)
        case ValidationException(extra=[{"message": _}, *_] as problems):
            return 400, field_errors.in_words(problems)
        case HTTPException() if error.status_code < 500 or error.status_code == 503:
            return error.status_code, PLAINLY.get(error.status_code, error.detail)
        case _ if isinstance(error, OUTAGES):
            return 503, "The database is away for a moment. Try again."
    return 500, explain(error)
