"""Runs the platforms: one relay for all, and for each its inbox, its outbox and its typing status."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress

from bot.chat.incoming import channel_context, inbox
from bot.chat.incoming.listener import Listener
from bot.chat.outgoing import live_cards, outbox, places, voice_replies
from bot.chat.outgoing.relay import Relay
from bot.chat.outgoing.sender import OutboxSender
from bot.chat.render.platform import MenuItem, Platform, RawUpdate, Sender
from core.base.jobs.lanes import Lanes
from core.base.speech.speaker import Speaker
from core.base.speech.transcriber import Transcriber
from core.base.store.presence_connection import Presence, any_signal
from core.base.system.settings import Settings
from core.control.commands.command_registry import COMMANDS
from core.team.turns import leases
from core.team.workspace import events, workspaces

TYPING_SECONDS = 4  # the status lasts five
TYPING_AFTER_SECONDS = 0.1  # the request to the model goes first
FORGET_EVERY_SECONDS = 3600

MENU = [MenuItem(name, command.purpose, command.argument) for name, command in COMMANDS.items()]


class Chat:
    def __init__(self, platforms: Sequence[Platform], presence: Presence, settings: Settings) -> None:
        self.relay = Relay({platform.name: platform for platform in platforms}, settings.home)
        self._presence, self._settings = presence, settings
        self._sending: dict[str, tuple[Lanes[str], Lanes[str]]] = {}
        """For each platform, the lanes that send and those that speak."""
        self._live_cards = live_cards.LiveCards(self.relay.platforms)
        self._drawing = asyncio.Lock()
        """Or a live card's refresh could overwrite a later step."""
        self.transcriber, self._speaker = Transcriber(settings), Speaker(settings)

    async def run_relay(self) -> None:
        """Runs until it is cancelled, as `run_platform` does."""

        async def relay(_: None) -> float | None:
            async with self._drawing:
                is_more = await self.relay.relay_events()
            await self._send_what_waits()
            return 0 if is_more else None

        with self._presence.watch(events.TOPIC) as new_events:
            async with self.transcriber, self._speaker, Lanes(relay) as relays, asyncio.TaskGroup() as tasks:
                tasks.create_task(self._refresh_live_cards())
                while True:
                    relays.nudge(None)
                    await any_signal(new_events)

    async def run_platform(self, platform: Platform) -> None:
        """For a platform that is open."""

        async def done(chat: str, receipt: str, shown: str) -> None:
            if receipt:
                tasks.create_task(platform.acknowledge(receipt, shown))
            courier.heard_from(chat)
            await self._send_what_waits()

        courier = OutboxSender(platform, lambda chat: sending.nudge(chat))
        listener = Listener(platform, self.relay, self._settings, self.transcriber, done)
        sending: Lanes[str] = Lanes(courier.send_next)
        voicing = Lanes(
            voice_replies.Mouth(self._speaker, platform.name, self._settings.home, self._send_what_waits).speak_next
        )
        async with asyncio.TaskGroup() as tasks, sending, voicing, Lanes(listener.work_through) as handling:
            self._sending[platform.name] = sending, voicing
            self.relay.open.add(platform.name)
            self.relay.down.discard(platform.name)
            voice_replies.forget_notes(self._settings.home, platform.name)
            await inbox.forget_old()
            tasks.create_task(platform.receive(_Inbox(platform, handling.nudge, listener.complete)))
            tasks.create_task(self._show_typing(platform))
            for lane in await inbox.lanes_waiting(platform.name):
                handling.nudge(lane)
            await self._send_what_waits()
            while True:
                await asyncio.sleep(FORGET_EVERY_SECONDS)
                await inbox.forget_old()
                await channel_context.forget_old()
                voice_replies.forget_old(self._settings.home)

    async def go_round(self, platform: Platform) -> None:
        """The platform is down, so cards that only it would show go to people elsewhere too."""
        if platform.name not in self.relay.down:
            self.relay.down.add(platform.name)
            await self.relay.seat_everyone()
            await self._send_what_waits()

    async def _send_what_waits(self) -> None:
        for name, (sending, voicing) in list(self._sending.items()):
            for chat, is_unspoken in await outbox.chats_with_unsent(name):
                (voicing if is_unspoken else sending).nudge(chat)

    async def _refresh_live_cards(self) -> None:
        """Sleeps for good while nothing is at work."""

        async def refresh(_: None) -> float | None:
            await asyncio.sleep(live_cards.EVERY_SECONDS)
            async with self._drawing:
                is_more = await self._live_cards.refresh()
            await self._send_what_waits()
            return 0 if is_more else None

        with self._presence.watch(workspaces.CHANGED) as changed:
            async with Lanes(refresh) as refreshing:
                while self.relay.platforms:
                    refreshing.nudge(None)
                    await any_signal(changed)

    async def _show_typing(self, platform: Platform) -> None:
        with self._presence.watch(leases.STARTED) as started:
            while True:
                awaited = {turn.thread for turn in await leases.every_running() if turn.person}
                for thread in awaited:
                    if (place := await places.of_thread(thread)) and place.platform == platform.name:
                        await platform.show_typing(place.chat)
                with suppress(TimeoutError):
                    async with asyncio.timeout(TYPING_SECONDS if awaited else None):
                        await any_signal(started)
                await asyncio.sleep(TYPING_AFTER_SECONDS)


class _Inbox:
    def __init__(
        self,
        platform: Platform,
        nudge: Callable[[str], None],
        complete: Callable[[str, Sender, str, str], Awaitable[list[str]]],
    ) -> None:
        self._platform, self._nudge, self._complete = platform, nudge, complete

    async def store(self, updates: Sequence[RawUpdate]) -> None:
        for lane in await inbox.store(self._platform, updates):
            self._nudge(lane)

    async def cursors(self) -> Mapping[str, int]:
        return await inbox.cursors(self._platform.name)

    async def complete(self, chat: str, sender: Sender, command: str, typed: str) -> Sequence[str]:
        return await self._complete(chat, sender, command, typed)
