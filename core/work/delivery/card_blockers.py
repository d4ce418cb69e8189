"""A merge card warns of its issue's open blockers, also of those that were added after it was raised."""

from dataclasses import replace

from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Card
from core.work.issues import links
from core.work.issues.issues import Issue

WARNING = "⚠️ It is meant to come after "
MOST_NAMED = 10
MAY_HAVE_CHANGED = """
    SELECT ask.* FROM ask JOIN issue ON issue.id = ask.issue
    WHERE ask.workspace = $1 AND state = 'open' AND kind = 'merge' AND (
        parent IS NOT NULL OR EXISTS (SELECT FROM blocker WHERE issue = issue.id) OR strpos(card_data, $2) > 0
    )"""


async def warned(card: Card, issue: Issue) -> Card:
    """With a warning, no tap on another card approves it."""
    text = card.text.partition("\n\n")[2] if card.text.startswith(WARNING) else card.text
    numbers = ", ".join(f"#{each.number}" for each in (await links.open_blockers(issue))[:MOST_NAMED])
    if not numbers:
        return replace(card, text=text)
    return replace(card, text=f"{WARNING}{numbers}, still open\n\n{text}", line="")


async def keep_current(workspace_id: int) -> None:
    """A tap that was meant for the card without a warning does not count."""
    for ask in await Ask.query(MAY_HAVE_CHANGED, workspace_id, WARNING.removeprefix("⚠️")):
        card = await warned(ask.card, await Issue.get(ask.issue))
        if card != ask.card:
            await asks.redraw(ask, card, asks_anew=card.text.startswith(WARNING))
