"""Places: where each thread is shown. A private chat has one for each of its person's workspaces, and any other one."""

from piccolo.columns import BigInt, Boolean, Text, Timestamptz

from bot.chat.render.platform import parent_of
from core.base.store.database import fetch
from core.base.store.rows import Row, link, now, optional
from core.team.workspace import people, threads
from core.team.workspace.people import Identity, Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace


class Place(Row):
    platform = Text()
    chat = Text()
    workspace = link(Workspace)
    thread = link(Thread)
    since = Timestamptz()
    """What happened earlier is not sent there, open asks aside."""
    is_private = Boolean()
    is_current = Boolean()
    """Whether what is written in the chat goes to this thread."""
    hears = Text()
    """Set on a team channel: "all", "milestones" or "needs"."""
    answers_all = Boolean()
    reaction = Text()
    """On a team channel, the name of the emoji that files a message as an issue."""
    issue = optional(BigInt)
    """Set on an issue's own topic."""
    is_gone = Boolean()
    """Whether it is a topic that was deleted or closed."""

    rules = (
        "CREATE UNIQUE INDEX place_of_thread ON place (thread)",
        "CREATE UNIQUE INDEX place_in_chat ON place (platform, chat, workspace)",
        "CREATE UNIQUE INDEX place_one_current ON place (platform, chat) WHERE is_current",
        "CREATE INDEX place_of_issue ON place (workspace, issue)",
    )


class ChatState(Row):
    platform = Text()
    chat = Text()
    position = BigInt()
    """How far we have read, on a platform that replays nothing."""
    problem = Text()
    """Why nothing can be sent there."""
    mended = optional(Timestamptz)
    """When we found a way round that. It is shown for a week more."""

    rules = ("CREATE UNIQUE INDEX chat_state_once ON chat_state (platform, chat)",)


# A private place counts only while its account is admitted to its workspace, so losing a role takes effect at once.
OF_CHAT = """
    SELECT place.* FROM place
    LEFT JOIN identity ON is_private AND (identity.platform, account) = (place.platform, chat)
    LEFT JOIN membership ON (membership.person, membership.workspace) = (identity.person, place.workspace)
    WHERE (place.platform, chat) = ($1, $2) AND (NOT is_private OR role IS NOT NULL)
        AND place.workspace NOT IN (SELECT id FROM workspace WHERE is_removed)
    ORDER BY is_current DESC, place.id"""
SET_PROBLEM = """
    INSERT INTO chat_state (platform, chat, problem, mended) VALUES ($1, $2, $3, $4)
    ON CONFLICT (platform, chat) DO UPDATE SET problem = $3, mended = $4 WHERE chat_state.problem <> $3 RETURNING id"""
PROBLEMS = "SELECT * FROM chat_state WHERE problem <> '' AND coalesce(mended > now() - interval '7 days', true)"
INSIDE = "platform = $1 AND split_part(chat, '/', 1) = $2"


async def current(platform: str, chat: str) -> Place | None:
    return await Place.first(OF_CHAT, platform, chat)


async def of_workspace(platform: str, chat: str, workspace_id: int) -> Place | None:
    return next(
        (place for place in await Place.query(OF_CHAT, platform, chat) if place.workspace == workspace_id), None
    )


async def of_thread(thread_id: int) -> Place | None:
    return await Place.first("SELECT * FROM place WHERE thread = $1", thread_id)


async def in_group(platform: str, chat: str) -> Place | None:
    """A topic of a team channel gets a place of its own when it is first used, so that it is answered there."""
    place = await current(platform, chat)
    if place is None and (channel := await current(platform, parent_of(chat))):
        return await add(platform, chat, channel.workspace, answers_all=channel.answers_all)
    if place and place.is_gone:  # it has been opened again
        await place.change(is_gone=False)
    return place


async def add(platform: str, chat: str, workspace_id: int, **values: object) -> Place:
    thread = await Thread.add(workspace=workspace_id)
    return await Place.add(
        platform=platform, chat=chat, workspace=workspace_id, thread=thread.id, is_current=True, **values
    )


async def make_current(platform: str, chat: str, workspace_id: int) -> None:
    await fetch("UPDATE place SET is_current = false WHERE (platform, chat) = ($1, $2)", platform, chat)
    await fetch(
        "UPDATE place SET is_current = true WHERE (platform, chat, workspace) = ($1, $2, $3)",
        platform,
        chat,
        workspace_id,
    )


async def switch_all_to(workspace_id: int) -> None:
    for place in await Place.query("SELECT * FROM place WHERE workspace = $1 AND is_private", workspace_id):
        await make_current(place.platform, place.chat, workspace_id)


async def make_missing(identity: Identity) -> None:
    """Give the account a place in each of its person's workspaces. The first operator's gets the home thread."""
    await fetch("SELECT pg_advisory_xact_lock(hashtext('places'))")
    person = await Person.get(identity.person)
    covered = {place.workspace for place in await Place.query(OF_CHAT, identity.platform, identity.account)}
    for workspace in await people.workspaces_of(person):
        if workspace.id not in covered:
            home = await threads.home(workspace.id)
            thread = (
                home if person.operator and not await of_thread(home) else (await Thread.add(workspace=workspace.id)).id
            )
            where = {"platform": identity.platform, "chat": identity.account, "workspace": workspace.id}
            await Place.add(**where, thread=thread, is_private=True, since=identity.created)
    if (first := await current(identity.platform, identity.account)) and not first.is_current:
        await make_current(identity.platform, identity.account, first.workspace)


async def remove(platform: str, chat: str) -> None:
    """With a channel go those of its topics that were not bound by themselves."""
    await fetch(f"DELETE FROM place WHERE {INSIDE} AND hears = '' OR (platform, chat) = ($1, $2)", platform, chat)


async def pass_on_to_topics(channel: Place) -> None:
    sql = f"UPDATE place SET answers_all = $3 WHERE {INSIDE} AND hears = '' AND issue IS NULL"
    await fetch(sql, channel.platform, channel.chat, channel.answers_all)


async def move(platform: str, old: str, new: str) -> None:
    if not await current(platform, new):
        await fetch(f"UPDATE place SET chat = $3 || substr(chat, length($2) + 1) WHERE {INSIDE}", platform, old, new)


async def set_problem(platform: str, chat: str, problem: str, *, is_mended: bool = False) -> bool:
    """Whether that is news."""
    return bool(await fetch(SET_PROBLEM, platform, chat, problem, now() if is_mended else None))


async def problems() -> list[ChatState]:
    return await ChatState.query(f"{PROBLEMS} ORDER BY id")


async def heading_of(place: Place) -> str:
    """Names its workspace, unless that is the one that the chat is in."""
    return "" if place.is_current else f"[{(await Workspace.get(place.workspace)).name}] "
