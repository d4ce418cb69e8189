"""Requests as code hosts ask for them: one at a time, conditional, paged, and none while we are limited."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from core.base.system import backoff
from core.base.system.refusal import Refusal
from core.base.system.slow_work import require_no_transaction
from core.base.system.text_length import one_line

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

RETRY_SECONDS = 60
MOST_PAGES = 30
MOST_REMEMBERED = 200


class Rejected(Refusal):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Away(Refusal):
    """It cannot be reached, has a fault, or wants us to wait."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


@dataclass(frozen=True)
class Dialect:
    """How one kind of host wants to be asked, and what to advise when it refuses."""

    name: str
    path_of: Callable[[str], str]
    """A repository's, in the API."""
    headers: dict[str, str]
    page_size: dict[str, int]
    how_to_sign_in: str
    rights: str


@dataclass
class _Shared:
    """Between all who use one token."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    answers: "dict[str, httpx.Response]" = field(default_factory=dict)
    quiet_until: float = 0
    limits_in_a_row: int = 0


_shared: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, _Shared]] = WeakKeyDictionary()


class RestClient:
    """A path with no slash in front is in the repository."""

    def __init__(self, http: "httpx.AsyncClient", dialect: Dialect, repository: str) -> None:
        self._http, self._dialect, self._prefix = http, dialect, dialect.path_of(repository)
        self.repository, self.root = repository, str(http.base_url).rstrip("/")
        by_token = _shared.setdefault(asyncio.get_running_loop(), {})
        self._shared = by_token.setdefault(http.headers["authorization"], _Shared())

    async def get(self, path: str = "", **query: object) -> Any:
        return self._read(await self._send("GET", path, params=query))

    async def listed(self, path: str, within: str = "", **query: object) -> list[Any]:
        """Every page. `within` names the list, where a page is an object.

        Only the query is taken from a link to the next, since a server behind a proxy may not know its own address.
        """
        import httpx

        found: list[Any] = []
        asked = httpx.QueryParams(query | self._dialect.page_size)  # type: ignore[arg-type]
        for number in range(1, MOST_PAGES + 1):
            response = await self._send("GET", path, params=asked)
            page = (self._read(response)[within] if within else self._read(response)) or []
            found += page
            if following := response.links.get("next", {}).get("url"):
                asked = httpx.URL(following).params
            elif page and len(found) < int(response.headers.get("x-total-count", 0)):  # Gitea links only some lists
                asked = asked.set("page", number + 1)
            else:
                break
        return found

    async def text(self, path: str, media_type: str = "") -> str:
        return (await self._send("GET", path, headers={"Accept": media_type} if media_type else {}, is_kept=False)).text

    async def change(self, method: str, path: str, /, **values: object) -> Any:
        response = await self._send(method, path, json=values)
        return self._read(response) if response.content else None

    def _read(self, response: "httpx.Response") -> Any:
        try:
            return response.json()
        except ValueError:
            message = f"{self.root} does not answer as {self._dialect.name}'s API does: check that address."
            raise Rejected(response.status_code, message) from None

    async def _send(self, method: str, path: str, *, is_kept: bool = True, **parts: Any) -> "httpx.Response":
        import httpx

        name, shared = self._dialect.name, self._shared
        require_no_transaction(name)
        is_whole = path.startswith(("/", "http://", "https://"))
        request = self._http.build_request(method, path if is_whole else f"{self._prefix}/{path}".rstrip("/"), **parts)
        is_kept &= method == "GET"
        if earlier := shared.answers.get(str(request.url)) if is_kept else None:
            request.headers["If-None-Match"] = earlier.headers["etag"]
        async with shared.turn:
            if (left := shared.quiet_until - time.monotonic()) > 0:
                raise Away(f"{name}'s rate limit has been reached.", left)
            try:
                response = await self._follow(request)
            except httpx.HTTPError as error:
                raise Away(f"{name} cannot be reached ({str(error) or 'no answer'}).", RETRY_SECONDS) from None
            if earlier and response.status_code == httpx.codes.NOT_MODIFIED:
                return earlier
            self._require_success(response)
        if is_kept and "etag" in response.headers:
            shared.answers[str(request.url)] = response
            if len(shared.answers) > MOST_REMEMBERED:
                del shared.answers[next(iter(shared.answers))]
        return response

    async def _follow(self, request: "httpx.Request") -> "httpx.Response":
        """A renamed repository leads on to its new name. There the library would make a GET of a change."""
        response = await self._http.send(request, follow_redirects=request.method == "GET")
        if response.next_request and (moved := response.next_request.url).netloc == request.url.netloc:
            request.url = moved.copy_with(scheme="https") if request.url.scheme == "https" else moved
            response = await self._http.send(request)
        if response.next_request:
            message = (
                f"{self._dialect.name} says that {self.repository} has moved: give its new address to your remote."
            )
            raise Rejected(response.status_code, message)
        return response

    def _require_success(self, response: "httpx.Response") -> None:
        status, headers, shared, name = response.status_code, response.headers, self._shared, self._dialect.name
        if response.is_success:
            shared.limits_in_a_row = 0
            return
        if status >= 500:
            raise Away(f"{name} has a fault ({status}).", RETRY_SECONDS)
        reason, is_spent = _reason(response), headers.get("x-ratelimit-remaining") == "0"
        if status == 429 or (status == 403 and (is_spent or "retry-after" in headers or "rate limit" in reason)):
            until_reset = float(headers.get("x-ratelimit-reset", 0)) - time.time() + 1
            growing = backoff.seconds(shared.limits_in_a_row, first=RETRY_SECONDS, longest=64 * RETRY_SECONDS)
            unsaid = max(until_reset, 1) if is_spent else growing
            seconds = float(headers.get("retry-after", unsaid))
            shared.quiet_until, shared.limits_in_a_row = time.monotonic() + seconds, shared.limits_in_a_row + 1
            raise Away(f"{name}'s rate limit has been reached.", seconds)
        advice = {
            401: f" The token is not accepted: {self._dialect.how_to_sign_in}.",
            403: f" In {self.repository}, {self._dialect.rights}",
            404: f" It says that also of what the token may not see in {self.repository}.",
        }
        raise Rejected(status, f"{name} says: {reason.removesuffix('.')}.{advice.get(status, '')}")


async def unless_refused(request: Awaitable[T], *statuses: int) -> T | None:
    try:
        return await request
    except Rejected as rejected:
        if rejected.status not in statuses:
            raise
        return None


def _reason(response: "httpx.Response") -> str:
    """GitLab's message may be a list, or the faults of each field."""
    try:
        body = response.json()
        details = [each.get("message", "") if isinstance(each, dict) else each for each in body.get("errors") or []]
        said = body.get("message") or body.get("error_description") or body["error"]
        return one_line(
            ": ".join(map(str, filter(None, [*(said if isinstance(said, list) else [said]), *details]))), 400
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"{response.status_code} {response.reason_phrase}"
