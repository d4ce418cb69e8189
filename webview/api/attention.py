"""What waits for a person, and their inbox."""

from dataclasses import dataclass
from datetime import datetime

from litestar import Router, get
from litestar.params import FromPath, JSONBody

from core.base.system.refusal import Refusal
from core.control.actions import ask_effects
from core.control.actions.messages import mail_acts
from core.control.reports import attention, mail_reports
from core.team.messages import asks, people_inbox
from core.team.messages.cards import Card
from core.team.workspace import threads
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, post


class Decision(Body):
    token: str
    """That of the card as it was read, so that nothing else is decided."""
    choice: str
    """An option's key, label or number; "reply" for what typed words mean."""
    words: str = ""


class ReadUpTo(Body):
    letter: int


@dataclass(frozen=True)
class Waiting:
    id: int
    token: str
    card: Card


@dataclass(frozen=True)
class Need:
    kind: str
    since: datetime
    text: str
    ask: Waiting | None


@get("/attention")
async def needs(request: Visit) -> list[Need]:
    """Oldest first."""
    return [
        Need(
            each.kind, each.since, each.text, Waiting(each.ask.id, each.ask.token, each.ask.card) if each.ask else None
        )
        for each in await attention.needs(request.workspace.id)
    ]


@post("/asks/{number:int}/decision")
async def decide(request: Visit, number: FromPath[int], data: JSONBody[Decision]) -> Done:
    ask = await asks.find(number)
    if ask is None or ask.workspace != request.workspace.id:
        raise Refusal(f"There is no ask {number}.")
    asks.require_open(ask)
    ask.token = data.token
    option, thread = ask.card.option(data.choice), await threads.own(*request.within)
    return Done.of(await ask_effects.decide(request.person, ask, option, data.words, thread.id))


@get("/inbox")
async def inbox(request: Visit) -> list[dict[str, object]]:
    """The latest letters from agents to you, oldest first."""
    found = await people_inbox.latest(request.workspace.id, request.person, mail_acts.MOST_LETTERS)
    return [{"id": each.id} | row for each, row in zip(found, await mail_reports.letter_rows(found), strict=True)]


@post("/inbox/read")
async def mark_read(request: Visit, data: JSONBody[ReadUpTo]) -> Done:
    """Up to that letter."""
    return Done.of(await mail_acts.mark_read(*request.within, data.letter))


router = Router("/", route_handlers=[needs, decide, inbox, mark_read], tags=["attention"])
