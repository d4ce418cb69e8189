"""Draws cards as chat messages, and reads their buttons back."""

import dataclasses
import re

from bot.chat.platform import Button, Message, Platform
from bot.chat.rich_text import RichText, defuse, join, plain, show_invisible, styled
from bot.chat.splitting import split
from core.team import asks
from core.team.asks import Ask
from core.team.cards import Option

ROOM_FOR_OUTCOME = 700
LONGEST_OUTCOME = 300


def as_messages(platform: Platform, body: RichText, *, silent: bool = False) -> list[Message]:
    """Only the first part of a long text makes a sound."""
    parts = split(body, platform.text_limit, platform.span_limit)
    return [Message(part, silent=silent or index > 0) for index, part in enumerate(parts)]


def draw_card(platform: Platform, ask: Ask, heading: str = "") -> list[Message]:
    """The last message has the buttons or, once the ask is closed, its outcome."""
    card = ask.card
    title = styled(f"{heading}{card.title}", "bold")
    head = join([title, plain(card.text)], "\n") if card.text else title
    body = defuse(join([head, styled(show_invisible(card.code), "pre")], "\n\n") if card.code else head)
    *first, last = map(Message, split(body, platform.text_limit - ROOM_FOR_OUTCOME, platform.span_limit // 2))
    if ask.state == "open":
        buttons = (Button(option.label, f"{ask.id}:{ask.token}:{index}") for index, option in enumerate(card.options))
        return [*first, dataclasses.replace(last, buttons=tuple(buttons))]
    outcome = ask.outcome if len(ask.outcome) <= LONGEST_OUTCOME else ask.outcome[:LONGEST_OUTCOME] + "…"
    return [*first, Message(defuse(join([last.body, styled(outcome, "bold")], "\n\n")))]


async def read_button(data: str) -> tuple[Ask, Option] | None:
    match = re.fullmatch(r"([0-9]{1,18}):(\w+):([0-9]{1,2})", data)
    ask = await asks.find(int(match[1])) if match else None
    if not match or not ask or ask.token != match[2] or int(match[3]) >= len(ask.card.options):
        return None
    return ask, ask.card.options[int(match[3])]
