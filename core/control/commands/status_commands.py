"""/status and /attention."""

from core.base.system.text_lists import and_more
from core.control.actions.delivery import merge_all, stash_answer
from core.control.commands.command_call import Call, Reply
from core.control.reports import status_reports
from core.control.reports.attention import NO_NEEDS, needs

MOST_CARDS = 10
MOST_NEEDS = 40


async def show_status(call: Call) -> str:
    return await status_reports.status(call.person, call.workspace.id)


async def attention(call: Call) -> Reply:
    """Oldest first, with the open cards again."""
    await stash_answer.offer_again(call.person, call.workspace.id)
    found = await needs(call.workspace.id)
    cards = [need.ask for need in found if need.ask]
    if not found or len(found) == len(cards) <= MOST_CARDS:
        return Reply("" if found else NO_NEEDS, cards=cards)
    lines = [f"• {need.text}" for need in found[:MOST_NEEDS]]
    if len(found) > MOST_NEEDS:
        lines.append(f"• {and_more(len(found) - MOST_NEEDS)}")
    shown = cards[:MOST_CARDS]
    if len(cards) > MOST_CARDS:
        lines.append(f"{len(cards)} cards wait. These are the oldest {MOST_CARDS}.")
    if (together := merge_all.widest(cards)) and together[-1] not in shown:
        lines.append(f"After them comes one that can merge {len(together)} proven changes with one tap.")
        shown.append(together[-1])
    return Reply("\n".join(lines), cards=shown)
