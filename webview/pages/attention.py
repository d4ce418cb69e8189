"""Needs Attention, and the person's inbox."""

from litestar import Router, get

from core.control.actions.delivery import merge_all
from core.control.actions.messages import mail_acts
from core.control.reports import attention
from core.team.agents import agents
from core.team.messages import asks, people_inbox
from webview.access.visit import Visit
from webview.pages import cards
from webview.pages.frame import Page, page

MOST_CARDS = 50
MOST_SETTLED = 8


@get()
async def needs(request: Visit) -> Page:
    workspace_id = request.workspace.id
    found = await attention.needs(workspace_id)
    waiting = [need.ask for need in found if need.ask]
    settled = await asks.settled_in(workspace_id, MOST_SETTLED)
    return await page(
        request,
        "attention.html",
        cards=await cards.shown(waiting[:MOST_CARDS]),
        together=merge_all.widest(waiting),
        more_cards=len(waiting[MOST_CARDS:]),
        others=[need for need in found if not need.ask],
        settled=settled,
        dropped=await cards.dropped_by(settled),
        letters=(await people_inbox.latest(workspace_id, request.person, mail_acts.MOST_LETTERS))[::-1],
        unread=await people_inbox.count_unread(workspace_id, request.person),
        names={agent.id: agent.name for agent in await agents.every(workspace_id)},
    )


router = Router("/attention", route_handlers=[needs])
