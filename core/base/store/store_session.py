"""Opens the store: an outside Postgres when one is set, else the embedded cluster."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from core.base.store.cluster import Cluster
from core.base.store.database import StoreUnavailable, connected
from core.base.store.presence_connection import OVER_A_NETWORK
from core.base.store.schema_upgrade import migrate, require_migrated
from core.base.system import worker_home
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings

ON_A_WORKER = "see that the main machine is running, or get a new invitation there."


@asynccontextmanager
async def open_store(settings: Settings, cluster: Cluster) -> AsyncIterator[None]:
    """The caller leaves `cluster` when it is done with it."""
    is_worker = bool(worker_home.worker_of(settings.home))
    session = _over_a_network(settings.network_seconds, is_worker=is_worker) if settings.database_url else ""
    async with AsyncExitStack() as stack:
        try:
            await stack.enter_async_context(connected(await address_of(settings, cluster), session))
        except StoreUnavailable as refusal:
            raise (
                StoreUnavailable(f"{str(refusal).rpartition(': ')[0]}: {ON_A_WORKER}") if is_worker else refusal
            ) from None
        await (require_migrated() if is_worker else migrate(settings.home))
        yield


async def address_of(settings: Settings, cluster: Cluster) -> dict[str, Any]:
    url = settings.database_url
    return {"dsn": url.get_secret_value()} if url else await _join(cluster)


async def _join(cluster: Cluster) -> dict[str, Any]:
    """A process that is already running tries again: the cause may pass, as a full disk does."""
    try:
        return await asyncio.to_thread(cluster.join)
    except Refusal as refusal:
        raise StoreUnavailable(str(refusal)) from None


def _over_a_network(seconds: float, *, is_worker: bool) -> str:
    """A machine that is cut off in a transaction holds its workspace's lock, until Postgres gives up on it."""
    values = {"tcp_user_timeout": seconds * 1000, "tcp_keepalives_idle": seconds, "tcp_keepalives_interval": 1}
    values |= {"idle_in_transaction_session_timeout": seconds * 1000} if is_worker else {}
    return "; ".join([OVER_A_NETWORK, *(f"SET {name} = {value:.0f}" for name, value in values.items())])
