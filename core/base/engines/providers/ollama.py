"""Ollama's own API. Its OpenAI-compatible one can neither tell nor set a window."""

from core.base.engines.common.protocol import Account
from core.base.engines.providers.model_server import ask

LOADING_SECONDS = 300


def root(account: Account) -> str:
    return account.url.removesuffix("/v1")


async def window(account: Account) -> int:
    """It is settled only when the model is loaded, which a request with no prompt does."""
    if not (found := await _loaded_window(account)):
        await ask(account, f"{root(account)}/api/generate", _about(account), seconds=LOADING_SECONDS)
    return found or await _loaded_window(account)


async def largest_window(account: Account) -> int:
    """The one that the model was trained for, or 0."""
    facts = (await ask(account, f"{root(account)}/api/show", _about(account))).get("model_info") or {}
    return int(facts.get(f"{facts.get('general.architecture')}.context_length", 0))


async def derive(account: Account, tokens: int) -> str:
    """The name of a new model that shares this one's weights, and has that window."""
    name = f"{_tagged(account.model)}-{tokens // 1024}k"
    body = {"model": name, "from": account.model, "parameters": {"num_ctx": tokens}, "stream": False}
    await ask(account, f"{root(account)}/api/create", body, seconds=LOADING_SECONDS)
    return name


async def _loaded_window(account: Account) -> int:
    loaded = (await ask(account, f"{root(account)}/api/ps"))["models"] or []
    return next((each.get("context_length", 0) for each in loaded if each["name"] == _tagged(account.model)), 0)


def _about(account: Account) -> dict[str, object]:
    return {"model": account.model, "stream": False}


def _tagged(model: str) -> str:
    return model if ":" in model.rpartition("/")[2] else f"{model}:latest"
