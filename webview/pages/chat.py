"""The conversation with the CEO."""

from datetime import datetime

from litestar import Router, get
from litestar.params import FromQuery

from core.base.speech.speakable import speakable
from core.control.actions.issues import issue_progress
from core.control.commands.spoken.spoken_hints import TRANSCRIBED
from core.control.reports import web_conversation
from core.team.agents import agents
from core.team.messages import asks
from core.team.turns import leases
from webview.access.visit import Visit
from webview.api.chat import MOST_MESSAGES
from webview.pages import cards
from webview.pages.frame import Page, page

MOST_UNDER_WAY = 5


@get()
async def chat(request: Visit, before: FromQuery[datetime | None] = None) -> Page:
    threads = await web_conversation.threads_of(*request.within)
    messages = await web_conversation.messages(*request.within, MOST_MESSAGES + 1, before)
    has_earlier, messages = len(messages) > MOST_MESSAGES, messages[-MOST_MESSAGES:]
    since = messages[0].time if has_earlier else None
    answered = await web_conversation.answered(threads, since, before, MOST_MESSAGES)
    waiting = await cards.shown([ask for ask in await asks.open_in(request.workspace.id) if ask.thread in threads])
    timed: list[tuple[datetime, object]] = [
        *((each.time, each) for each in messages),
        *((each.ask.created, each) for each in waiting),
    ]
    timed += [(each.created, cards.Answered.of(each)) for each in answered]
    under_way = await web_conversation.under_way(request.workspace.id, threads, MOST_UNDER_WAY)
    is_awaited = any(turn.person and turn.thread in threads for turn in await leases.every_running())
    return await page(
        request,
        "chat.html",
        ceo=await agents.ceo(request.workspace.id),
        timeline=[each for _, each in sorted(timed, key=lambda pair: pair[0])],
        since=since,
        before=before,
        dropped=await cards.dropped_by(answered),
        under_way=[(each, await issue_progress.standing(each)) for each in under_way],
        is_thinking=is_awaited and all(each.kind != "draft" for each in messages),
        transcribed=f"({TRANSCRIBED})\n",
        speakable=speakable,
    )


router = Router("/chat", route_handlers=[chat])
