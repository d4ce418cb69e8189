"""What is known of a model server without loading an engine: its models, and what its errors mean."""

import re
from typing import Any

from core.base.engines.common import limit_resets
from core.base.engines.common.protocol import Account, BadLogin, EngineFailure, Rejected, UsageLimit
from core.base.engines.providers.known_providers import provider_of
from core.base.system.logs import redact
from core.base.system.network import is_loopback, ssl_context
from core.base.system.slow_work import require_no_transaction

NO_MODEL = (
    "No model is set: run `pocketcrew setup`, or set POCKETCREW_MODEL, POCKETCREW_MODEL_URL and "
    "POCKETCREW_MODEL_KEY (or POCKETCREW_ENGINE=claude for Claude Code), and start pocketcrew again."
)
MOST_ANTHROPIC_MODELS = 1000
_BAD_KEY = re.compile(r"API.key.(not valid|invalid|expired)|pass a valid API key", re.IGNORECASE)
_BY_KIND = {"authentication|invalid_api_key": 401, "rate_limit": 429, "not_found": 404, "invalid_request|context": 400}


def client_options(url: str) -> dict[str, Any]:
    return {"trust_env": not is_loopback(url), "verify": url.startswith("https://") and ssl_context()}


async def ask(account: Account, url: str, body: dict[str, Any] | None = None, *, seconds: float = 10) -> Any:
    """The JSON at one of the server's addresses. With a body, it is a POST."""
    import httpx  # slow to import, and most commands ask no server

    require_no_transaction("A model server")
    headers = {"Authorization": f"Bearer {account.key}"} if account.key else {}
    if provider_of(account) == "anthropic":
        headers = {"x-api-key": account.key, "anthropic-version": "2023-06-01"}
    try:
        async with httpx.AsyncClient(timeout=seconds, headers=headers, **client_options(url)) as client:
            response = await (client.post(url, json=body) if body else client.get(url))
        if response.is_error:
            raise explain_status(account, response.status_code, response.text)
        return response.json()
    except (httpx.HTTPError, httpx.InvalidURL):
        raise EngineFailure(f"{_server(account)} cannot be reached.", passing=True) from None
    except ValueError:
        raise _not_compatible(account) from None


async def model_entries(account: Account, *, seconds: float = 10) -> dict[str, dict[str, Any]]:
    """What the server says of each model, by name."""
    query = f"?limit={MOST_ANTHROPIC_MODELS}" if provider_of(account) == "anthropic" else ""
    listing = await ask(account, f"{account.url}/models{query}", seconds=seconds)
    try:
        return {str(model["id"]): model for model in listing["data"] or []}
    except (KeyError, TypeError):
        raise _not_compatible(account) from None


async def list_models(account: Account, *, seconds: float = 10) -> list[str]:
    return list(await model_entries(account, seconds=seconds))


def explain_status(account: Account, status: int, body: object) -> EngineFailure:
    if status == 401 or (status == 400 and _BAD_KEY.search(str(body))):  # its own words would quote part of the key
        return BadLogin(f"{_server(account)} refused the key.")
    detail = " ".join(redact(str(_error_in(body).get("message", body)), [account.key]).split())[:300].rstrip(".")
    sentence = f"{_server(account)} answered {status} ({detail})"
    if status == 402 or (status in (400, 403, 429) and limit_resets.is_usage_limit(str(body))):
        return UsageLimit(f"{sentence}.", limit_resets.reset_time(str(body)))
    if status in (400, 422):
        return Rejected(f"{sentence}.")
    hint = "; check the model's name, and that the address ends in /v1" if status == 404 else ""
    failure = EngineFailure(f"{sentence}{hint}.", passing=status in (408, 409, 429) or status >= 500)
    failure.retry_after = limit_resets.seconds_to_wait(str(body))
    return failure


def is_error(body: object) -> bool:
    outer = body[0] if isinstance(body, list) and body else body
    return isinstance(outer, dict) and bool(outer.get("error"))


def status_of(body: object) -> int:
    """Of an error that came with the status 200, as OpenRouter and proxies send one."""
    error = _error_in(body)
    if re.fullmatch(r"[45][0-9][0-9]", code := str(error.get("code"))):
        return int(code)
    kind = f"{error.get('type')} {code}".lower()
    by_kind = next((status for words, status in _BY_KIND.items() if re.search(words, kind)), 502)
    return 429 if limit_resets.is_usage_limit(str(body)) else by_kind


def _error_in(body: object) -> dict[str, Any]:
    """Gemini puts it in a list."""
    outer = body[0] if isinstance(body, list) and body else body
    inner = outer.get("error", outer) if isinstance(outer, dict) else outer
    return inner if isinstance(inner, dict) else {"message": inner}


def shown_address(url: str) -> str:
    import httpx

    try:
        return str(httpx.URL(url).copy_with(userinfo=b"", query=None))
    except httpx.InvalidURL:
        return "an address that is not valid"


def _server(account: Account) -> str:
    return f"The model server at {shown_address(account.url)}"


def _not_compatible(account: Account) -> EngineFailure:
    return EngineFailure(f"{shown_address(account.url)} is not an OpenAI-compatible /v1 address.", passing=False)
