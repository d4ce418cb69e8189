"""The last part of `setup`: pairing a phone, and waiting to see that it worked."""

import asyncio

import click

from bot.chat.main_loop import MENU, Chat
from bot.chat.outgoing import outbox
from bot.chat.render.platform import Platform, TryLater
from bot.cli.common.screen import show
from bot.cli.process.chat_platforms import lines, show_pairing
from core.base.store.cluster import Cluster
from core.base.store.presence_connection import be_present
from core.base.store.store_session import open_store
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.team.workspace import pairing_codes

LOOK_AGAIN_SECONDS = 0.2
LAST_WORDS_SECONDS = 5


def pair_now(settings: Settings) -> None:
    cluster = Cluster(settings.home)
    try:
        for line in lines(settings):
            if not line.owners and click.confirm(f"Pair your phone on {line.platform.title} now?", default=True):
                try:
                    asyncio.run(_pair(settings, cluster, line.platform))
                except* (Refusal, TryLater) as faults:
                    show(f"That did not work. {faults.exceptions[0]}")
                except* KeyboardInterrupt:
                    show("Skipped.")
    finally:
        cluster.leave()


async def _pair(settings: Settings, cluster: Cluster, platform: Platform) -> None:
    async with open_store(settings, cluster), be_present() as presence:
        if not await presence.become_up():  # only one process may talk to a chat
            raise Refusal("`up` is running: stop it, and start it again with --pair.")
        try:
            await platform.open(MENU)
            code = await show_pairing(platform)
            show("Waiting for your message. Ctrl-C skips this.")
            async with asyncio.TaskGroup() as tasks:
                chatting = tasks.create_task(Chat([platform], presence, settings).run_platform(platform))
                await _until_paired(platform, code)
                chatting.cancel()
        finally:
            await platform.close()
    show("Your phone is paired.\n")


async def _until_paired(platform: Platform, code: str) -> None:
    while await pairing_codes.is_unused(code):
        await asyncio.sleep(LOOK_AGAIN_SECONDS)
    for _ in range(int(LAST_WORDS_SECONDS / LOOK_AGAIN_SECONDS)):  # so that the welcome goes out
        if not await outbox.chats_with_unsent(platform.name):
            return
        await asyncio.sleep(LOOK_AGAIN_SECONDS)
