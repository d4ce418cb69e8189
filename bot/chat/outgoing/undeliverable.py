"""What is done when messages cannot reach their chat. `doctor` shows each case."""

import logging

from bot.chat.outgoing import audience, outbox, places
from bot.chat.render.platform import parent_of
from core.base.store.database import transaction
from core.team.messages import asks
from core.team.workspace import events

log = logging.getLogger(__name__)


async def unreachable(platform: str, chat: str, reason: str) -> None:
    """Its messages wait. A card among them goes to somebody else as well."""
    problem = f"its messages wait until the bot may write there ({reason})"
    async with transaction():
        if await places.set_problem(platform, chat, problem):
            log.warning("%s chat %s: %s.", platform.title(), chat, problem)
            await _show_again(await outbox.unsent_cards(platform, chat))


async def topic_gone(platform: str, topic: str) -> str:
    """Returns where its messages go now: never to people who could not have seen them in their workspace."""
    async with transaction():
        instead = ""
        if place := await places.current(platform, topic):
            await place.change(is_gone=True)
            seen = await audience.load([platform], place.workspace, place.thread, None)
            instead = next((spot.place.chat for spot in seen.origin()), "")
            await _show_again(await asks.open_in(place.workspace))
        await outbox.reroute(platform, topic, instead or topic)
        await places.set_problem(platform, topic, "the topic is gone, so its messages go elsewhere", is_mended=True)
    return instead


async def moved(platform: str, old: str, new: str) -> None:
    """Cards in the old chat can no longer be changed, so those that are open are shown in the new one."""
    async with transaction():
        await places.move(platform, parent_of(old), new)
        await outbox.reroute(platform, old, new)
        await places.set_problem(
            platform, old, f"the group has moved to {new}, and its messages go there", is_mended=True
        )
        if place := await places.current(platform, new):
            await _show_again(await asks.open_in(place.workspace))


async def _show_again(waiting: list[asks.Ask]) -> None:
    """Wherever each has no copy yet."""
    for ask in waiting:
        await events.emit(ask.thread, "ask", ask=ask.id)
