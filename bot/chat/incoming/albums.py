"""Joins what a person sent as one thing and the platform delivers as several: an album, or a long paste."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.chat.render.platform import Said, Update

PATIENCE = timedelta(seconds=1.5)
_COMMAND = re.compile(r"/[A-Za-z]+(\s|$)")


@dataclass(frozen=True)
class Arrival:
    update: Update | None
    at: datetime


@dataclass(frozen=True)
class Gathered:
    update: Update | None
    indexes: list[int]
    wait: float = 0
    """The seconds for which more may yet come. An ordinary message never waits."""


def gather(arrivals: Sequence[Arrival], moment: datetime) -> Gathered:
    """The first arrival, with those that belong to it."""
    whole, indexes, last_at = arrivals[0].update, [0], arrivals[0].at
    if not isinstance(whole, Said) or whole.edited:
        return Gathered(whole, indexes)
    for index, arrival in enumerate(arrivals[1:], 1):
        part = arrival.update
        if not (whole.album or whole.may_continue):
            break
        if isinstance(part, Said) and (part.chat, part.sender.id) == (whole.chat, whole.sender.id):
            if not _belongs(whole, part, arrival.at - last_at):
                return Gathered(whole, indexes)
            whole, last_at = _joined(whole, part), arrival.at
            indexes.append(index)
    wait = (last_at + PATIENCE - moment).total_seconds() if whole.album or whole.may_continue else 0
    return Gathered(whole, indexes, max(min(wait, PATIENCE.total_seconds()), 0))


def _belongs(whole: Said, part: Said, gap: timedelta) -> bool:
    if whole.album or part.edited:
        return part.album == whole.album and not part.edited
    # After downtime all that waited arrives at once, so closeness alone does not show that it was one paste.
    is_its_own = part.attachments or part.receipt or part.quote not in (None, whole.quote) or _COMMAND.match(part.text)
    return gap <= PATIENCE and part.forwarded == whole.forwarded and not is_its_own


def _joined(whole: Said, part: Said) -> Said:
    """It has no single message id any more, so an edit of one part counts as a correction."""
    return dataclasses.replace(
        whole,
        message="",
        text="\n".join(filter(None, [whole.text, part.text])),
        attachments=whole.attachments + part.attachments,
        mentions_us=whole.mentions_us or part.mentions_us,
        may_continue=part.may_continue,
    )
