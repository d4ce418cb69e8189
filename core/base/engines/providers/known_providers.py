"""The services and servers that have models."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from core.base.engines.common.protocol import Account


@dataclass(frozen=True)
class Provider:
    title: str
    url: str = ""
    """Where it usually is."""
    variable: str = ""
    """The one in which people keep its key."""
    terms: str = ""
    is_local: bool = False
    cache_seconds: int = 3600
    """After this long, what it had cached of a prompt is surely gone."""


PROVIDERS = {
    "openai": Provider("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", "https://openai.com/policies/"),
    "openrouter": Provider(
        "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "https://openrouter.ai/terms"
    ),
    "anthropic": Provider(
        "Anthropic",
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        "https://www.anthropic.com/legal/commercial-terms",
        cache_seconds=300,
    ),
    "ollama": Provider("Ollama", "http://127.0.0.1:11434/v1", is_local=True, cache_seconds=300),
    "lmstudio": Provider("LM Studio", "http://127.0.0.1:1234/v1", is_local=True),
    "llamacpp": Provider("llama.cpp", "http://127.0.0.1:8080/v1", is_local=True),
    "vllm": Provider("vLLM", "http://127.0.0.1:8000/v1", is_local=True),
    "": Provider("An OpenAI-compatible server"),
}
_HOSTS = {urlsplit(each.url).hostname: name for name, each in PROVIDERS.items() if each.variable}


def provider_of(account: Account) -> str:
    """As far as it is known without asking the server."""
    return account.provider or _HOSTS.get(urlsplit(account.url).hostname, "")
