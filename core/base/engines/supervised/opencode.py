"""opencode: an ACP agent whose own HTTP server tells what the protocol does not, and takes mail in mid-turn."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

import httpx

from core.base.engines.common import limit_resets
from core.base.engines.common.engine_process import Frame
from core.base.engines.common.protocol import Answer, EngineFailure, Prompt, Step, ToolCall, Usage
from core.base.engines.supervised import json_rpc
from core.base.engines.supervised.acp_agent import AcpAgent
from core.base.engines.supervised.engine import ProgramSetup
from core.base.engines.supervised.opencode_launch import AGENT, PASSWORD, model_of, prepare_launch

MOST_RETRIES = 2
_LATEST = 8


@asynccontextmanager
async def start(setup: ProgramSetup) -> AsyncIterator["Opencode"]:
    launch, url = prepare_launch(setup)
    login, where = ("opencode", launch.env[PASSWORD]), {"directory": str(setup.folder)}
    async with httpx.AsyncClient(base_url=url, auth=login, params=where, trust_env=False, verify=False) as server:
        agent = Opencode(setup, launch.env, server)
        async with json_rpc.started(setup.process_tree, launch, agent.hear, agent.serve) as agent.peer:
            await agent.greet()
            yield agent


class Opencode(AcpAgent):
    def __init__(self, setup: ProgramSetup, env: dict[str, str], server: httpx.AsyncClient) -> None:
        super().__init__(setup, "opencode", env)
        self.model, self.preface = model_of(setup.brief), ""
        self._server = server
        self._counted: set[str] = set()

    async def open(self, bookmark: str) -> None:
        await super().open(bookmark)
        self._counted = {each["id"] for each in await self._responses()}

    async def prompt(self, prompt: Prompt) -> Answer | None:
        """Left alone it retries without a word, for hours if a usage limit says so."""
        answering = asyncio.create_task(super().prompt(prompt))
        try:
            while not (await asyncio.wait([answering], timeout=2))[0]:
                status = (await self._request("GET", "/session/status")).get(self.session) or {}
                complaint = status.get("message", "") if status.get("type") == "retry" else ""
                if complaint and (status["attempt"] > MOST_RETRIES or limit_resets.is_usage_limit(complaint)):
                    raise self.complaints.of_request(complaint, 503)
            return await self._with_its_cut(answering.result())
        finally:
            answering.cancel()

    async def steer(self, prompt: Prompt) -> bool:
        files = [{"type": "file", "mime": each.media_type, "url": each.as_url} for each in prompt.images]
        provider, _, model = self.model.partition("/")
        message = {"noReply": True, "agent": AGENT, "model": {"providerID": provider, "modelID": model}}
        if not self.running:  # it may have made its last request
            return False
        with suppress(EngineFailure):
            parts = [{"type": "text", "text": prompt.text}, *files]
            return bool(
                await self._request("POST", f"/session/{self.session}/message", json=message | {"parts": parts})
            )
        return False

    async def spent(self, at_call: ToolCall | None = None) -> list[Step]:
        """The protocol would give only a prompt's last request. A request's figures come once its tools have run."""
        done = [each for each in await self._responses() if _is_over(each) and each["id"] not in self._counted]
        self._counted |= {each["id"] for each in done}
        return [Step(usage=_usage(each)) for each in done]

    async def _with_its_cut(self, answer: Answer | None) -> Answer | None:
        """At the output limit it tells the protocol that its turn simply ended."""
        finishes = [each.get("finish") for each in await self._responses()]
        return replace(answer, cut="length") if answer and finishes[-1:] == ["length"] else answer

    async def _responses(self) -> list[Frame]:
        try:
            messages = await self._request("GET", f"/session/{self.session}/message", params={"limit": _LATEST})
        except EngineFailure:  # it has gone, which its prompt reports
            return []
        return [each["info"] for each in messages if each["info"]["role"] == "assistant"]

    async def _request(self, method: str, path: str, **options: Any) -> Any:
        try:
            return (await self._server.request(method, path, timeout=30, **options)).raise_for_status().json()
        except (httpx.HTTPError, ValueError) as error:
            raise self.complaints.of_exit(str(error), started=True) from None


def _is_over(response: Frame) -> bool:
    """One that is interrupted at a call has been paid for, but gets no figures."""
    return bool(response.get("finish")) or (response.get("error") or {}).get("name") == "MessageAbortedError"


def _usage(response: Frame) -> Usage:
    used, cache = response["tokens"], response["tokens"]["cache"]
    sent = used["input"] + cache["read"] + cache["write"]
    usd = response.get("cost") or None  # it says 0 where it knows no price
    return Usage(response["modelID"], sent, used["output"] + used["reasoning"], cache["read"], cache["write"], usd)
