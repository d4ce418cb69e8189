"""One tap for several merge cards. A proven card names the proven ones that waited when it was made.

So the newest has them all, no further message is needed, and a card that comes later is never approved unseen.
"""

from dataclasses import replace

from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option

ALL = Option("all", "Merge all proven", "Approved", also_yes=True)
MOST_NAMED = 40
INTRODUCTION = f"“{ALL.label}” also approves these, if their cards still wait:"


async def offer_on(card: Card, workspace_id: int, line: str) -> Card:
    """For the card of a change that is proven and has no warning. `line` is how later cards name it."""
    others = [ask for ask in await asks.open_in(workspace_id) if ask.kind == "merge" and ask.card.line][-MOST_NAMED:]
    if not others:
        return replace(card, line=line)
    text = "\n".join([f"{card.text}\n", INTRODUCTION, *(f"• {ask.card.line}" for ask in others)])
    return replace(card, options=(*card.options, ALL), text=text, line=line, names=tuple(ask.id for ask in others))


def widest(waiting: list[Ask]) -> list[Ask]:
    """The open cards that one tap approves, ending with the one that has the button. Empty unless they are several."""
    for ask in reversed(waiting):
        names = ask.card.names
        if named := [each for each in waiting if each.id in names and each.card.line]:
            return [*named, ask]
    return []
