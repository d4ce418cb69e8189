"""Answers to presses and slash commands. Discord allows 3 seconds for the first and 15 minutes for the rest."""

import asyncio
import logging
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any

from discord.http import Route

from bot.chat.render.platform import Inbox
from bot.chat.render.rich_text import plain, shorten
from bot.discord.api import Api, Failure
from bot.discord.discord_markdown import render
from bot.discord.sender import NO_MENTIONS, NO_PREVIEWS
from bot.discord.updates import PRESS, argument_of, chat_of_interaction, sender_of_interaction
from core.base.system.text import well_formed

log = logging.getLogger(__name__)

COMPLETION_SECONDS = 2.0
_THINKING, _NO_CHANGE_YET, _CHOICES = 5, 6, 8
_EPHEMERAL = 1 << 6
_ANSWER_SECONDS = 5


class Interactions:
    def __init__(self, api: Api, application_id: str) -> None:
        self._api = api
        self._application_id = application_id
        self._answering: dict[str, asyncio.Task[None]] = {}

    def defer(self, interaction: dict[str, Any]) -> None:
        is_press = interaction["type"] == PRESS
        answer = {"type": _NO_CHANGE_YET} if is_press else {"type": _THINKING, "data": {"flags": _EPHEMERAL}}
        self._start(interaction["id"], self._answer(interaction, answer))

    def complete(self, interaction: dict[str, Any], inbox: Inbox) -> None:
        self._start(interaction["id"], self._suggest(interaction, inbox))

    async def acknowledge(self, receipt: str, text: str) -> None:
        with suppress(Failure, ValueError):
            kind, interaction_id, token = receipt.split(":", 2)
            if deferring := self._answering.get(interaction_id):
                await asyncio.wait([deferring])
            body = {"content": render(plain(shorten(text.strip(), 900))), "allowed_mentions": NO_MENTIONS}
            if kind == "press" and text.strip():
                await self._follow_up("POST", "", token, json=body | {"flags": _EPHEMERAL | NO_PREVIEWS})
            elif text.strip():
                await self._follow_up("PATCH", "/messages/@original", token, json=body)
            elif kind != "press":  # a press's original is the card itself
                await self._follow_up("DELETE", "/messages/@original", token)

    async def close(self) -> None:
        for task in self._answering.values():
            task.cancel()
        await asyncio.gather(*self._answering.values(), return_exceptions=True)

    def _start(self, interaction_id: str, answering: Coroutine[Any, Any, None]) -> None:
        task = self._answering[interaction_id] = asyncio.create_task(answering)
        task.add_done_callback(lambda _: self._answering.pop(interaction_id, None))

    async def _suggest(self, interaction: dict[str, Any], inbox: Inbox) -> None:
        suggestions: Sequence[str] = ()
        try:
            if sender := sender_of_interaction(interaction):
                async with asyncio.timeout(COMPLETION_SECONDS):
                    chat, command = chat_of_interaction(interaction), interaction["data"]["name"]
                    suggestions = await inbox.complete(chat, sender, command, argument_of(interaction))
        except Exception:
            log.info("No suggestions for a Discord command.", exc_info=True)
        # One that is too long is left out, since cut short it would be another argument.
        choices = [{"name": each, "value": each} for each in map(well_formed, suggestions) if 0 < len(each) <= 100]
        await self._answer(interaction, {"type": _CHOICES, "data": {"choices": choices[:25]}})

    async def _answer(self, interaction: dict[str, Any], answer: dict[str, Any]) -> None:
        path = "/interactions/{webhook_id}/{webhook_token}/callback"
        route = Route("POST", path, webhook_id=interaction["id"], webhook_token=interaction["token"])
        try:
            await self._api.call(route, _ANSWER_SECONDS, json=answer)
        except Failure as failure:
            log.info("Discord did not take the answer to an interaction: %s", failure)

    async def _follow_up(self, method: str, path: str, token: str, **options: Any) -> None:
        path = "/webhooks/{webhook_id}/{webhook_token}" + path
        route = Route(method, path, webhook_id=self._application_id, webhook_token=token)
        await self._api.call(route, _ANSWER_SECONDS, **options)
