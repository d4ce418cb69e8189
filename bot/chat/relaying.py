"""Turns events into outgoing messages, in the transaction that claims them."""

from bot.chat import drawing, outbox, places
from bot.chat.markdown import from_markdown
from bot.chat.outbox import Outgoing
from bot.chat.places import Place
from bot.chat.platform import Platform
from bot.chat.rich_text import defuse, join, plain, styled
from core.base.store.database import fetch, transaction
from core.team import asks, events, people, threads, workspaces
from core.team.asks import Ask
from core.team.events import Event
from core.team.threads import Thread
from core.team.workspaces import Workspace

BATCH = 50


async def relay_events(platform: Platform) -> tuple[set[str], bool]:
    """The chats that now have something to send, and whether more events may be waiting."""
    chats: set[str] = set()
    async with transaction():
        claimed = await events.claim(BATCH)
        for event in claimed:
            chats |= await _relay(platform, event)
    return chats, len(claimed) == BATCH


async def seat_everyone(platform: Platform) -> None:
    """Give each admitted person their places, with the asks that are open there, and drop everyone else's."""
    async with transaction():
        identities = await people.accounts_on(platform.name)
        admitted = (platform.name, [identity.account for identity in identities])
        await fetch("DELETE FROM place WHERE platform = $1 AND chat <> ALL($2)", *admitted)
        await fetch(
            "UPDATE outgoing SET content = '' WHERE platform = $1 AND chat <> ALL($2) AND content <> ''", *admitted
        )
        for identity in identities:
            await places.make_missing(identity)
        for workspace in await workspaces.every():
            for ask in await asks.open_in(workspace.id):
                for place in await _places_for(platform, ask.thread):
                    await _show_card(platform, place, ask)


async def redraw(platform: Platform, ask: Ask, copy: Outgoing) -> None:
    await outbox.put(platform.name, copy.chat, drawing.draw_card(platform, ask)[-1:], edits=copy.id)


async def _relay(platform: Platform, event: Event) -> set[str]:
    if event.kind == "ask_closed":
        copies = [copy for copy in await outbox.about(event.ask) if not copy.option]
        for copy in copies:
            await redraw(platform, await Ask.get(event.ask), copy)
        return {copy.chat for copy in copies}
    shown_in = await _places_for(platform, event.thread)
    for place in shown_in:
        if event.kind == "ask":
            await _show_card(platform, place, await Ask.get(event.ask))
        elif event.created >= place.since:
            body = from_markdown(event.text) if event.kind == "reply" else defuse(plain(event.text))
            body = join([styled(await _heading(place), "bold"), body])
            await outbox.put(
                place.platform, place.chat, drawing.as_messages(platform, body, silent=event.kind == "progress")
            )
    return {place.chat for place in shown_in}


async def _places_for(platform: Platform, thread_id: int) -> list[Place]:
    """A thread whose person is gone is shown where its workspace's home thread is."""
    if found := await places.of_thread(thread_id):
        return found
    for identity in await people.accounts_on(platform.name):  # the workspace may be new
        await places.make_missing(identity)
    return await places.of_thread(await threads.home((await Thread.get(thread_id)).workspace))


async def _show_card(platform: Platform, place: Place, ask: Ask) -> None:
    if ask.state == "open" and not any(copy.chat == place.chat for copy in await outbox.about(ask.id)):
        await outbox.put(
            place.platform, place.chat, drawing.draw_card(platform, ask, await _heading(place)), ask=ask.id
        )


async def _heading(place: Place) -> str:
    """A word from another workspace than the one that the chat is in says where it comes from."""
    if place.is_current:
        return ""
    return f"[{(await Workspace.get((await Thread.get(place.thread)).workspace)).name}] "
