"""Places: where on a platform each thread is shown. A person's private chat shows one thread of each workspace."""

from piccolo.columns import BigInt, Boolean, Text, Timestamptz

from core.base.store.database import fetch
from core.base.store.rows import Row, link, optional
from core.team import people, threads
from core.team.people import Identity, Person
from core.team.threads import Thread


class Place(Row):
    platform = Text()
    chat = Text()
    thread = link(Thread)
    since = Timestamptz()
    """When its person was admitted. What happened earlier is not sent to them, open asks aside."""
    is_current = Boolean()
    """Whether what is written in the chat goes to this thread."""
    prompt = optional(BigInt)
    """The outgoing message whose question the next words answer."""

    rules = (
        "CREATE UNIQUE INDEX place_of_thread ON place (thread, platform)",
        "CREATE UNIQUE INDEX place_one_current ON place (platform, chat) WHERE is_current",
    )


async def of_thread(thread_id: int) -> list[Place]:
    return await Place.query("SELECT * FROM place WHERE thread = $1", thread_id)


async def of_chat(platform: str, chat: str) -> list[Place]:
    """The current one first."""
    return await Place.query(
        "SELECT * FROM place WHERE platform = $1 AND chat = $2 ORDER BY is_current DESC, id", platform, chat
    )


async def make_current(place: Place) -> None:
    await fetch("UPDATE place SET is_current = false WHERE platform = $1 AND chat = $2", place.platform, place.chat)
    await place.change(is_current=True)


async def make_missing(identity: Identity) -> None:
    """Give the person a place in each of their workspaces. The first on a platform gets the home thread."""
    await fetch("LOCK TABLE place IN SHARE ROW EXCLUSIVE MODE")
    present = await of_chat(identity.platform, identity.account)
    covered = {(await Thread.get(place.thread)).workspace for place in present}
    for workspace in await people.workspaces_of(await Person.get(identity.person)):
        if workspace.id in covered:
            continue
        thread = await threads.home(workspace.id)
        if any(place.platform == identity.platform for place in await of_thread(thread)):
            thread = (await Thread.add(workspace=workspace.id)).id
        where = {"platform": identity.platform, "chat": identity.account, "since": identity.created}
        present.append(await Place.add(**where, thread=thread, is_current=not present))
