"""Keeps live cards fresh between an issue's steps. It edits those that are shown, and never posts one."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from bot.chat.outgoing import messages, outbox, places
from bot.chat.outgoing.outbox import Outgoing
from bot.chat.render.platform import Platform, Rate, parent_of
from core.base.store.database import transaction
from core.control.reports import live_line
from core.work.issues import issues
from core.work.issues.issues import Issue

EVERY_SECONDS = 10.0
SHARE_OF_A_RATE = 0.25
SHOWN = "SELECT * FROM outgoing WHERE slot = ANY($1) AND slot <> '' AND message_id <> '' AND platform = ANY($2)"


def slot_of(issue: Issue) -> str:
    return f"issue {issue.id}"


def seconds_between(rates: Sequence[Rate], cards: int) -> float:
    """Between two rounds over one chat's cards, so that most of its rate is left for what matters."""
    return max((cards * rate.seconds / rate.count / SHARE_OF_A_RATE for rate in rates), default=0)


class LiveCards:
    def __init__(self, platforms: Mapping[str, Platform], clock: Callable[[], float] = time.monotonic) -> None:
        self._platforms, self._clock = platforms, clock
        self._not_before: dict[tuple[str, str], float] = {}

    async def refresh(self) -> bool:
        """Whether to look again even if nothing happens meanwhile."""
        under_way = {slot_of(issue): issue for issue in await issues.under_way()}
        by_chat: defaultdict[tuple[str, str], list[Outgoing]] = defaultdict(list)
        for card in await Outgoing.query(SHOWN, list(under_way), list(self._platforms)):
            by_chat[card.platform, parent_of(card.chat)].append(card)
        self._not_before = {chat: moment for chat, moment in self._not_before.items() if moment > self._clock()}
        is_more = bool(self._not_before)
        for (platform, chat), cards in by_chat.items():
            if (platform, chat) not in self._not_before:
                edits = 0
                for card in cards:
                    line = await live_line.of(under_way[card.slot])
                    edits += await _redraw(card, under_way[card.slot], line.text)
                    is_more |= line.is_moving
                wait = seconds_between(self._platforms[platform].rates(chat), edits)
                self._not_before[platform, chat] = self._clock() + wait
        return is_more


async def _redraw(card: Outgoing, issue: Issue, line: str) -> bool:
    place = await places.of_workspace(card.platform, card.chat, issue.workspace)
    if place is None:  # its person has left, or the channel was unbound
        return False
    async with transaction():
        return await outbox.update_live(card, messages.issue_card(await places.heading_of(place), issue, line))
