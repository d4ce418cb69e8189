"""The conversation with the CEO."""

from litestar import Router, get

from core.base.speech.speakable import speakable
from core.control.commands.spoken.spoken_hints import TRANSCRIBED
from core.control.reports import web_conversation
from core.team.agents import agents
from core.team.messages import asks
from core.team.turns import leases
from webview.access.visit import Visit
from webview.api.chat import MOST_MESSAGES
from webview.pages import cards
from webview.pages.frame import Page, page


@get()
async def chat(request: Visit) -> Page:
    threads = await web_conversation.threads_of(*request.within)
    messages = await web_conversation.messages(*request.within, MOST_MESSAGES)
    waiting = await cards.shown([ask for ask in await asks.open_in(request.workspace.id) if ask.thread in threads])
    timed = [*((each.time, each) for each in messages), *((each.ask.created, each) for each in waiting)]
    is_awaited = any(turn.person and turn.thread in threads for turn in await leases.every_running())
    return await page(
        request,
        "chat.html",
        ceo=await agents.ceo(request.workspace.id),
        timeline=[each for _, each in sorted(timed, key=lambda pair: pair[0])],
        is_thinking=is_awaited and all(each.kind != "draft" for each in messages),
        transcribed=f"({TRANSCRIBED})\n",
        speakable=speakable,
    )


router = Router("/chat", route_handlers=[chat])
