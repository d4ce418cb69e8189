"""Writing to the team, and every command of chat."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from litestar import Router, get
from litestar.params import FromQuery, JSONBody

from core.base.system.refusal import Refusal
from core.control.actions.messages import change_replies, person_messages
from core.control.actions.messages.change_replies import Remark
from core.control.commands import channel_commands, command_registry
from core.control.commands.command_call import Call, Reply
from core.control.commands.spoken import spoken_dispatch, spoken_hints, spoken_parser
from core.control.reports import web_conversation
from core.team.agents import agents
from core.team.messages import asks, mail
from core.team.workspace import threads
from core.work.issues.issues import Issue
from webview.access.guard import require_session
from webview.access.visit import Visit
from webview.api import repeats
from webview.api.files import attached
from webview.api.shapes import Body, post
from webview.site import Site

MOST_MESSAGES = 100


class Said(Body):
    text: str = ""
    """It may be a command, such as /status, or start with @ and an agent's name."""
    to: str = ""
    """An agent; empty for the CEO. A command that names no agent, such as /stop, is then about that one."""
    attachments: tuple[str, ...] = ()
    spoken: bool = False
    card: int = 0
    """The merge card that it replies to. It then goes to the builder of that change."""


@dataclass(frozen=True)
class Answer:
    """Empty for a message, whose reply comes among the messages."""

    text: str = ""
    cards: list[int] = field(default_factory=list)
    workspace: int | None = None
    """The one that a command switched to."""


@dataclass
class Browser:
    """The web view, as the chat in which a command was typed."""

    site: Site
    is_private: bool = True
    switched_to: int | None = None

    async def switch(self, workspace_id: int) -> None:
        self.switched_to = workspace_id

    async def bind(self, workspace_id: int, hears: str, *, answers_all: bool, reaction: str) -> str:
        raise Refusal(channel_commands.BIND_ELSEWHERE)

    async def unbind(self) -> None:
        raise Refusal(channel_commands.UNBIND_ELSEWHERE)

    def how_to_join(self, code: str) -> str:
        return self.site.how_to_join(code)


@get()
async def messages(request: Visit, before: FromQuery[datetime | None] = None) -> list[web_conversation.Message]:
    """Your latest, or the latest before that time, and the team's answers, oldest first."""
    return await web_conversation.messages(*request.within, MOST_MESSAGES, before)


@post()
async def say(request: Visit, data: JSONBody[Said]) -> Answer:
    thread, browser = await threads.own(*request.within), Browser(request.site)
    name, rest = command_registry.command_in(data.text) or ("", "")
    card = await asks.find(data.card) if data.card else None
    if data.card and not (card and card.workspace == request.workspace.id and card.issue):
        raise Refusal(f"There is no ask {data.card} about an issue.")
    call = Call(
        request.person,
        request.workspace,
        thread,
        rest,
        await Issue.get(card.issue) if card else None,
        browser,
        request.settings,
        attached(request, data.attachments),
        data.to,
    )
    if name in spoken_dispatch.NEVER_ALOUD:
        require_session(request.key)
    reply = await command_registry.run(name, call) if name else await _spoken_command(call, data)
    if reply is not None:
        elsewhere = browser.switched_to if browser.switched_to != request.workspace.id else None
        return Answer(reply.text, [ask.id for ask in reply.cards], elsewhere)
    to = (await agents.named(request.workspace.id, data.to)).name if data.to else ""
    named = re.match(r"\s*@([\w.+-]*\w)", data.text)
    text = f"({spoken_hints.TRANSCRIBED})\n{data.text}" if data.spoken and data.text.strip() else data.text
    attempt = repeats.attempt_in(request.headers)
    origin = f"web {thread.id} {attempt}" if attempt else ""
    if await mail.last_from(origin):  # which also holds if a restart has lost the answer
        return Answer()
    if card:
        remark = Remark(text, attachments=call.attachments, origin=origin)
        await change_replies.to_card(request.person, thread, card, remark, request.settings.home)
    else:
        to = to or (named[1] if named else "")
        await person_messages.say(request.person, thread, text, to=to, attachments=call.attachments, origin=origin)
    return Answer()


async def _spoken_command(call: Call, data: JSONBody[Said]) -> Reply | None:
    if not data.spoken or data.to:
        return None
    command = spoken_parser.recognise(data.text, await spoken_hints.names_for(call.person, call.workspace))
    return await spoken_dispatch.obey(call, command) if command else None


router = Router("/messages", route_handlers=[messages, say], tags=["chat"])
