"""Turns what an outside engine says of a failure into one plain sentence."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress

from core.base.engines.common import limit_resets
from core.base.engines.common.protocol import BadLogin, EngineFailure, Rejected, UsageLimit

_SIGNED_OUT = re.compile(
    r"/login|not logged in|(invalid|incorrect|missing) (x-)?api.key|api key is missing|failed to authenticate"
    r"|oauth token|unauthori[sz]ed|authentication required|refresh token|(sign|log) ?in again",
    re.IGNORECASE,
)
_LIMITED = re.compile(r"usage limit|rate limit|hit your .*limit|limit reached|too many requests", re.IGNORECASE)
_NOT_IN_THE_PLAN = re.compile(r"model is not supported when using", re.IGNORECASE)
_UNREACHABLE = re.compile(r"connect|timed out|timeout|network|ENOTFOUND|EAI_AGAIN|overloaded", re.IGNORECASE)


class Complaints:
    """Of the program called `title`, which was started with `env`. `program` says where it was found."""

    def __init__(self, title: str, env: Mapping[str, str], program: str = "it") -> None:
        self._title, self._program = title, program
        self._secrets = [
            value for name, value in env.items() if re.search(r"(KEY|TOKEN|SECRET|BEARER|HEADERS|PASS[A-Z]+)$", name)
        ]

    def of_request(self, text: str, status: int | None = None) -> EngineFailure:
        title, detail = self._title, self._plain(_message_in(text))
        if not status and "invalid_request_error" in text:  # Codex passes such a body on, and not its status
            status = 400
        if _NOT_IN_THE_PLAN.search(text):
            return EngineFailure(f"{title} could not answer ({detail}). /model chooses another.", passing=False)
        if status == 401 or _SIGNED_OUT.search(text):
            return BadLogin(f"{title} is not signed in, or its key was refused.")
        if status == 402 or limit_resets.is_usage_limit(text):
            return UsageLimit(f"{title} has reached a usage limit ({detail}).", limit_resets.reset_time(text))
        if status == 429 or _LIMITED.search(text):
            return EngineFailure(f"{title} is being throttled ({detail}).", passing=True)
        if status and (status >= 500 or status == 408):
            return EngineFailure(f"The model of {title} is overloaded or down (HTTP {status}).", passing=True)
        if not status and _UNREACHABLE.search(text):
            return EngineFailure(f"{title} cannot reach its model ({detail}).", passing=True)
        sentence = f"{title} could not answer ({detail})."
        return Rejected(sentence) if status == 400 else EngineFailure(sentence, passing=False)

    def of_exit(self, text: str, *, started: bool) -> EngineFailure:
        if started:
            return EngineFailure(f"{self._title} stopped unexpectedly ({self._plain(text)}).", passing=True)
        advice = f"check that {self._program} is a current version"
        return EngineFailure(f"{self._title} did not start ({self._plain(text)}): {advice}.", passing=False)

    def _plain(self, text: str) -> str:
        for secret in filter(None, self._secrets):
            text = text.replace(secret, "[hidden]")
        text = re.sub(r"(?<=://)[^/\s]*@", "", " ".join(text[:10_000].split()))
        text = re.sub(r"^(API Error|Internal error): ", "", text)
        return text.partition(". ")[0][:200].rstrip(".") or "it gave no reason"


def _message_in(text: str) -> str:
    """Of a server's JSON, where that is all that the program says."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        body = json.loads(text)
        return str(body["detail"] if "detail" in body else body["error"]["message"])
    return text
