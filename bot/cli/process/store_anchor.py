"""Commands that run for weeks stop when their state folder goes, and never open an empty store in its place."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from core.base.store.cluster import Cluster
from core.base.store.presence_connection import Presence, be_present
from core.base.store.store_session import open_store
from core.base.system import state_anchor
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings

LOOK_SECONDS = 2


@asynccontextmanager
async def anchored(settings: Settings, cluster: Cluster) -> AsyncIterator[None]:
    """Whatever fails because the folder has gone is told as that."""
    with state_anchor.anchored(settings.home):
        try:
            yield
        except Exception as error:
            if not isinstance(error, Refusal):
                await _wait_out_a_deletion(cluster)
            if state_anchor.is_in_place():
                raise
            await asyncio.to_thread(cluster.abandon)
            raise state_anchor.gone(settings.home) from None


@asynccontextmanager
async def present_in_store(settings: Settings, cluster: Cluster) -> AsyncIterator[Presence]:
    """The presence is lost when the folder goes, too. Postgres itself would run on in one that has been moved."""
    state_anchor.require_in_place(settings.home)
    async with open_store(settings, cluster), be_present() as presence:
        if not settings.database_url:
            state_anchor.hold_too(cluster.data)
        watching = asyncio.create_task(_watch(presence))
        try:
            yield presence
        finally:
            watching.cancel()


async def pause_after_outage(settings: Settings, cluster: Cluster) -> None:
    """Before an outage is told as one that will pass, or Postgres is started again. Raises if the folder has gone."""
    await _wait_out_a_deletion(cluster)
    state_anchor.require_in_place(settings.home)


async def _wait_out_a_deletion(cluster: Cluster) -> None:
    """A deletion breaks Postgres before it has taken the whole folder, so wait for as long as files keep going."""

    def count_files() -> int:
        return sum(len(files) for _, _, files in os.walk(cluster.data))

    files = await asyncio.to_thread(count_files)
    while state_anchor.is_in_place():
        await asyncio.sleep(LOOK_SECONDS)
        before, files = files, await asyncio.to_thread(count_files)
        if files >= before:
            return


async def _watch(presence: Presence) -> None:
    while state_anchor.is_in_place():
        await asyncio.sleep(LOOK_SECONDS)
    presence.lost.set()
