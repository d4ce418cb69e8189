"""The chat in which something was said or pressed: answering there, and what commands may do to it."""

from dataclasses import dataclass, replace

from bot.chat.incoming import diff_pager
from bot.chat.outgoing import card_pictures, outbox, places, voice_queue
from bot.chat.outgoing.messages import Artist
from bot.chat.outgoing.relay import Relay
from bot.chat.render.platform import Button, Message, Platform, how_to_join
from bot.chat.render.rich_text import RichText, Span, defuse, is_linkable, plain
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.commands.command_call import Reply
from core.control.commands.spoken import spoken_dispatch
from core.control.reports.issue_reports import foremost
from core.team.workspace.people import Person
from core.work.issues import issues

MOST_ISSUES_SHOWN = 20
REACTION_OFFER = "Add an emoji to /bind, such as :ticket:, and reacting with it files a message as an issue."


@dataclass
class ReplyTarget:
    platform: Platform
    chat: str
    is_private: bool
    relay: Relay
    settings: Settings

    async def tell(self, text: str) -> None:
        await self.send([Message(part) for part in self.platform.split(defuse(plain(text)))])

    async def send(self, messages: list[Message], **about: object) -> None:
        await outbox.put(self.platform.name, self.chat, messages, **about)

    def artist(self, workspace_id: int) -> Artist:
        return Artist(self.platform, self.settings.home, workspace_id)

    async def answer(self, reply: Reply, workspace_id: int) -> None:
        artist = self.artist(workspace_id)
        if reply.diff_of:
            await diff_pager.show(artist, self.chat, reply.diff_of, reply.diff_of.commit)
        else:
            text = RichText(reply.text, tuple(Span("link", *link) for link in reply.links if is_linkable(link[2])))
            messages = artist.text(text if reply.is_ours else defuse(text))
            buttons = tuple(Button(*choice) for choice in reply.choices)
            buttons += (Button("Open here", reply.app, opens_app=True),) if reply.app else ()
            about = {"workspace": workspace_id} if reply.choices else {}  # a choice is about it, also after a switch
            await self.send([*messages[:-1], *(replace(last, buttons=buttons) for last in messages[-1:])], **about)
        for ask in reply.cards:
            await card_pictures.put_missing(artist, self.chat, ask)
            await self.send(artist.card(ask, silent=True), ask=ask.id, issue=ask.issue, workspace=workspace_id)

    async def answer_to(self, person: Person, reply: Reply, workspace_id: int) -> None:
        """In text, and then aloud if they want that."""
        await self.answer(reply, workspace_id)
        where, is_answer = (self.platform.name, self.chat), None if reply.aloud else True
        await voice_queue.put(
            *where, person.id, spoken_dispatch.aloud(reply), is_answer=is_answer, workspace=workspace_id
        )

    async def switch(self, workspace_id: int) -> None:
        await self.relay.seat_everyone()
        await places.make_current(self.platform.name, self.chat, workspace_id)

    async def bind(self, workspace_id: int, hears: str, *, answers_all: bool, reaction: str) -> str:
        if reaction and not self.platform.hears_reactions:
            raise Refusal(f"On {self.platform.title} a reaction cannot file an issue: leave :{reaction}: out.")
        chosen = {"hears": hears, "answers_all": answers_all, "reaction": reaction}
        place = await places.current(self.platform.name, self.chat)
        if place and place.workspace == workspace_id:
            await place.change(**chosen)
            await places.pass_on_to_topics(place)
        else:
            await places.remove(self.platform.name, self.chat)
            await places.add(self.platform.name, self.chat, workspace_id, **chosen)
        for issue in (await foremost(workspace_id, MOST_ISSUES_SHOWN))[0]:
            await issues.announce(issue)
        await self.relay.seat_everyone()
        offer = REACTION_OFFER if self.platform.hears_reactions and not reaction else ""
        return f"{self.platform.group_advice()} {offer}".strip()

    async def unbind(self) -> None:
        place = await places.current(self.platform.name, self.chat)
        if not (place and place.hears):
            raise Refusal("This topic is not bound by itself: send /unbind where you sent /bind.")
        await places.remove(self.platform.name, self.chat)
        await self.relay.seat_everyone()  # cards that were only here go to those who can answer them

    def how_to_join(self, code: str) -> str:
        ways = (how_to_join(each, code) for each in self.relay.platforms.values() if each.name in self.relay.open)
        return "\n\n".join(ways)
