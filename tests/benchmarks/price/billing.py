"""A model server that bills the input of each request as a prompt cache does."""

import json

from tests.fakes.model import ModelServer

CACHED, FRESH = 0.1, 1.25
BYTES_A_TOKEN = 4
ATTRIBUTION = "x-anthropic-billing-header"
"""Claude Code opens its system prompt with this line, which differs between conversations and is no part of them."""


def as_cached(body):
    """A request in the order in which a cache reads it, without the marks that say where to cache."""
    system = [block for block in _blocks(body.get("system", "")) if not block["text"].startswith(ATTRIBUTION)]
    messages = [each | {"content": _blocks(each.get("content") or "")} for each in body["messages"]]
    whole = _unmarked([body["model"], body.get("tools", []), system, messages])
    return json.dumps(whole, separators=(",", ":"), ensure_ascii=False).encode()


def _shared_start(one, other):
    differences = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _unmarked(value):
    if isinstance(value, dict):
        return {name: _unmarked(each) for name, each in value.items() if name != "cache_control"}
    return [_unmarked(each) for each in value] if isinstance(value, list) else value


class BillingServer(ModelServer):
    def __init__(self, script):
        super().__init__(self._bill, key="sk-ant-benchmark")
        self._answer, self._cache = script, []
        self.lines = []
        """Each request, with its price in tokens."""

    def let_cache_lapse(self):
        self._cache = []

    @property
    def bill(self):
        return sum(price for _, price in self.lines)

    def _bill(self, request):
        sent = as_cached(request.body)
        shared = max((_shared_start(sent, earlier) for earlier in self._cache), default=0)
        self._cache.append(sent)
        self.lines.append((request, (shared * CACHED + (len(sent) - shared) * FRESH) / BYTES_A_TOKEN))
        request.tokens = len(sent) // BYTES_A_TOKEN
        return self._answer(request)
