"""What is known of an OpenAI-compatible server without loading the engine: its models, and what its errors mean."""

import httpx

from core.base.engines.protocol import EngineFailure
from core.base.system.logs import redact
from core.base.system.network import is_loopback


async def list_models(url: str, key: str, *, seconds: float = 10) -> list[str]:
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        async with httpx.AsyncClient(timeout=seconds, trust_env=not is_loopback(url)) as client:
            response = await client.get(f"{url}/models", headers=headers)
        if response.is_error:
            raise explain_status(url, key, response.status_code, response.text)
        return [str(model["id"]) for model in response.json()["data"] or []]
    except (httpx.HTTPError, httpx.InvalidURL):
        raise EngineFailure(f"The model server at {shown_address(url)} cannot be reached.", passing=True) from None
    except (ValueError, KeyError, TypeError):
        raise EngineFailure(f"{shown_address(url)} is not an OpenAI-compatible /v1 address.", passing=False) from None


def explain_status(url: str, key: str, status: int, body: object) -> EngineFailure:
    server = f"The model server at {shown_address(url)}"
    if status == 401:  # its own words would quote part of the key
        return EngineFailure(f"{server} refused the key: set POCKETCREW_MODEL_KEY and restart.", passing=False)
    said = body.get("message", body) if isinstance(body, dict) else body
    detail = " ".join(redact(str(said), [key]).split())[:300].rstrip(".")
    hint = "; check POCKETCREW_MODEL, and that POCKETCREW_MODEL_URL ends in /v1" if status == 404 else ""
    return EngineFailure(
        f"{server} answered {status} ({detail}){hint}.", passing=status in (408, 409, 429) or status >= 500
    )


def shown_address(url: str) -> str:
    return str(httpx.URL(url).copy_with(userinfo=b"", query=None))
