"""The engines by name. Each is loaded on first use, off the event loop, and kept."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial

from core.base.engines.common.mcp_router import McpRouter
from core.base.engines.common.protocol import Account, Engine, EngineFailure
from core.base.engines.providers.acp_presets import PRESETS
from core.base.engines.providers.model_server import NO_MODEL, shown_address
from core.base.sandbox.machine import Machine
from core.base.system import optional_packages
from core.base.system.imports import lasting_imports, load_in_turn
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings

_TITLES = {"builtin": "the built-in engine", "claude": "Claude Code", "codex": "Codex"}


def has_model(settings: Settings) -> bool:
    return settings.engine != "builtin" or bool(settings.model or settings.account)


def default_model(settings: Settings, engine: str) -> str:
    """An ACP agent's models have names of its own, so `acp_model` is only for the one that the settings name."""
    own = {"builtin": settings.model, "claude": settings.claude_model, "codex": settings.codex_model}
    return own.get(engine, settings.acp_model if engine == settings.engine else "")


def title_of(engine: str) -> str:
    return PRESETS[engine].title if engine in PRESETS else _TITLES[engine]


def describe_model(settings: Settings) -> str:
    if not has_model(settings):
        return NO_MODEL
    if settings.account:
        return f"Agents run on the account {settings.account}."
    if settings.engine == "builtin":
        return f"Agents run on {settings.model}, at {shown_address(settings.model_url)}."
    if settings.engine == "claude" and not (optional_packages.has_claude() or optional_packages.can_fetch()):
        return optional_packages.NO_SDK
    model = default_model(settings, settings.engine)
    caution = PRESETS[settings.engine].caution if settings.engine in PRESETS else ""
    return f"Agents run on {title_of(settings.engine)}{f', with {model}' if model else ''}. {caution}".strip()


def load_ahead(settings: Settings) -> None:
    """The built-in engine's libraries take as long as all the rest of a start, so they load during its waits."""
    if settings.engine == "builtin" and settings.model and not settings.account:
        threading.Thread(target=load_in_turn, args=[lasting_imports()(_load_builtin), settings], name="engine").start()


def _load_builtin(settings: Settings) -> None:
    from core.base.engines.builtin import (
        model_request,
    )

    model_request.wire_for(Account(url=settings.model_url))


class Engines:
    def __init__(self, machine: Machine, mcp_router: McpRouter) -> None:
        self._machine, self._mcp_router = machine, mcp_router
        self.makers: dict[str, Callable[[], Engine]] = {"builtin": self._builtin, "claude": self._claude}
        self.makers |= {name: partial(self._supervised, name) for name in ("codex", *PRESETS)}
        self._loaded: dict[str, Engine] = {}
        self._loading = asyncio.Lock()

    async def get(self, name: str) -> Engine:
        async with self._loading:
            if name not in self._loaded:
                self._loaded[name] = await asyncio.to_thread(load_in_turn, lasting_imports()(self.makers[name]))
        return self._loaded[name]

    def _builtin(self) -> Engine:
        from core.base.engines.builtin.engine import BuiltinEngine
        from core.base.engines.builtin.model_request import Streamer

        settings, streamer = self._machine.settings, Streamer()
        if settings.model:  # which loads its provider's library before the first message needs it
            streamer.connect(Account(url=settings.model_url, model=settings.model))
        return BuiltinEngine(streamer)

    def _claude(self) -> Engine:
        try:
            optional_packages.obtain_claude()
        except Refusal as refusal:
            raise EngineFailure(str(refusal), passing=optional_packages.can_fetch()) from None
        from core.base.engines.claude.engine import ClaudeEngine

        return ClaudeEngine(self._machine.settings, self._mcp_router)

    def _supervised(self, name: str) -> Engine:
        from core.base.engines.supervised import acp_agent, codex, opencode
        from core.base.engines.supervised.engine import Start, SupervisedEngine

        particular: dict[str, Start] = {"codex": codex.start, "opencode": opencode.start}
        start = particular.get(name) or partial(acp_agent.start, name)
        return SupervisedEngine(self._machine.settings, self._mcp_router, start)
