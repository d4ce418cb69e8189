"""Requests as GitHub asks for them: one at a time, conditional, paged by their links, and none while we are limited."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from core.base.github import login
from core.base.system import backoff
from core.base.system.network import is_loopback, ssl_context
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.base.system.slow_work import require_no_transaction
from core.base.system.text_length import one_line

if TYPE_CHECKING:
    import httpx

SECONDS = 20
RETRY_SECONDS = 60
MOST_PAGES = 30
MOST_REMEMBERED = 200
RIGHTS = (
    "a fine-grained token needs to write Contents, Pull requests and Workflows, and to read Actions, Commit statuses "
    "and Issues. A classic one needs the scopes `repo` and `workflow`."
)
HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28", "User-Agent": "pocketcrew"}


class Rejected(Refusal):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Away(Refusal):
    """It cannot be reached, has a fault, or wants us to wait."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


@dataclass
class _Shared:
    """Between all who use one token."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    answers: "dict[str, httpx.Response]" = field(default_factory=dict)
    quiet_until: float = 0
    limits_in_a_row: int = 0


_shared: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, _Shared]] = WeakKeyDictionary()


class GitHub:
    def __init__(self, http: "httpx.AsyncClient", repository: str, token: str) -> None:
        self._http, self.repository, self.token = http, repository, token
        self._shared = _shared.setdefault(asyncio.get_running_loop(), {}).setdefault(token, _Shared())

    async def get(self, path: str = "", **query: object) -> Any:
        """A path with no slash in front is in the repository."""
        return (await self._send("GET", path, params=query)).json()

    async def listed(self, path: str, within: str = "", **query: object) -> list[Any]:
        """Every page. `within` names the list, where a page is an object."""
        response, found = await self._send("GET", path, params=query | {"per_page": 100}), []
        for _ in range(MOST_PAGES):
            found += response.json()[within] if within else response.json()
            if not (following := response.links.get("next", {}).get("url", "")).startswith(str(self._http.base_url)):
                break
            response = await self._send("GET", following)
        return found

    async def text(self, path: str, media_type: str = HEADERS["Accept"]) -> str:
        return (await self._send("GET", path, headers={"Accept": media_type}, is_kept=False)).text

    async def change(self, method: str, path: str, **values: object) -> Any:
        return (await self._send(method, path, json=values)).json()

    async def _send(self, method: str, path: str, *, is_kept: bool = True, **parts: Any) -> "httpx.Response":
        import httpx

        require_no_transaction("GitHub")
        is_whole = path.startswith(("/", "http://", "https://"))
        address = path if is_whole else f"/repos/{self.repository}/{path}".rstrip("/")
        request, shared = self._http.build_request(method, address, **parts), self._shared
        is_kept &= method == "GET"
        if earlier := shared.answers.get(str(request.url)) if is_kept else None:
            request.headers["If-None-Match"] = earlier.headers["etag"]
        async with shared.turn:
            if (left := shared.quiet_until - time.monotonic()) > 0:
                raise Away("GitHub's rate limit has been reached.", left)
            try:
                response = await self._http.send(request, follow_redirects=True)
            except httpx.HTTPError as error:
                raise Away(f"GitHub cannot be reached ({str(error) or 'no answer'}).", RETRY_SECONDS) from None
            if earlier and response.status_code == httpx.codes.NOT_MODIFIED:
                return earlier
            self._require_success(response)
        if is_kept and "etag" in response.headers:
            shared.answers[str(request.url)] = response
            if len(shared.answers) > MOST_REMEMBERED:
                del shared.answers[next(iter(shared.answers))]
        return response

    def _require_success(self, response: "httpx.Response") -> None:
        status, headers, shared = response.status_code, response.headers, self._shared
        if response.is_success:
            shared.limits_in_a_row = 0
            return
        if status >= 500:
            raise Away(f"GitHub has a fault ({status}).", RETRY_SECONDS)
        reason, is_spent = _reason(response), headers.get("x-ratelimit-remaining") == "0"
        if status == 429 or (status == 403 and (is_spent or "retry-after" in headers or "rate limit" in reason)):
            until_reset = float(headers.get("x-ratelimit-reset", 0)) - time.time() + 1
            growing = backoff.seconds(shared.limits_in_a_row, first=RETRY_SECONDS, longest=64 * RETRY_SECONDS)
            unsaid = max(until_reset, 1) if is_spent else growing
            seconds = float(headers.get("retry-after", unsaid))
            shared.quiet_until, shared.limits_in_a_row = time.monotonic() + seconds, shared.limits_in_a_row + 1
            raise Away("GitHub's rate limit has been reached.", seconds)
        advice = {
            401: f" The token is not accepted: {login.HOW}.",
            403: f" In {self.repository}, {RIGHTS}",
            404: f" It says that also of what the token may not see in {self.repository}.",
        }
        raise Rejected(status, f"GitHub says: {reason.removesuffix('.')}.{advice.get(status, '')}")


@asynccontextmanager
async def connected(settings: Settings, repository: str) -> AsyncIterator[GitHub]:
    token, root = await login.token(settings), settings.github_api_url
    import httpx

    headers = HEADERS | {"Authorization": f"Bearer {token}"}
    async with httpx.AsyncClient(
        base_url=root, headers=headers, timeout=SECONDS, verify=ssl_context(), trust_env=not is_loopback(root)
    ) as http:
        yield GitHub(http, repository, token)


def _reason(response: "httpx.Response") -> str:
    try:
        body = response.json()
        details = [each.get("message", "") if isinstance(each, dict) else each for each in body.get("errors", [])]
        return one_line(": ".join(filter(None, [body["message"], *details])), 400)
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"{response.status_code} {response.reason_phrase}"
