"""Where a person's words go: to a command, to a card, or to an agent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import indent

from bot.chat.incoming import channel_context, spoken_commands, word_prompts
from bot.chat.incoming.attachments import Fetched
from bot.chat.incoming.reply_target import ReplyTarget
from bot.chat.outgoing import messages, outbox
from bot.chat.outgoing.outbox import Outgoing
from bot.chat.outgoing.places import Place
from bot.chat.render.platform import Quote, Said
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.actions import ask_effects
from core.control.actions.messages import change_replies, person_messages
from core.control.actions.messages.change_replies import Remark
from core.control.commands import command_registry
from core.control.commands.command_call import Call
from core.control.commands.spoken.spoken_dispatch import NEVER_ALOUD
from core.control.commands.spoken.spoken_hints import TRANSCRIBED
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.messages.cards import Option
from core.team.workspace import attachment_files, people, threads
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace
from core.work.issues import issues
from core.work.issues.issues import Issue

LONGEST_QUOTE = 4000
_ADDRESSEE = re.compile(r"@([\w.+-]*\w)")


def command_in(said: Said) -> tuple[str, str] | None:
    return None if said.forwarded else command_registry.command_in(said.text)


def is_for_us(said: Said, place: Place | None) -> bool:
    addressed = said.mentions_us or (said.quote and said.quote.is_ours) or command_in(said)
    return bool(said.is_private or addressed or (place and place.answers_all))


@dataclass(frozen=True)
class Words:
    target: ReplyTarget
    person: Person
    place: Place
    said: Said

    @property
    def _asked_in(self) -> ReplyTarget:
        """A prompt in a channel may be answered in a thread that hangs from it."""
        quote = self.said.quote
        is_prompt = quote and quote.chat and quote.button == word_prompts.NEVER_MIND.data
        return replace(self.target, chat=quote.chat) if quote and is_prompt else self.target

    async def route(self, fetched: Fetched) -> None:
        said, quoted = self.said, await outbox.quoted_in(self.place.platform, self.said)
        words = "\n".join(filter(None, [said.text, fetched.transcript and f"({TRANSCRIBED})", fetched.transcript]))
        if command := command_in(said):
            if said.edited:
                raise Refusal("An edited command is not run: send it again.")
            if command[0] != "diff":  # which is a look at what the words will be about
                await word_prompts.stop_waiting(self.target, self.person)
            command = command[0], f"{command[1]}\n{fetched.transcript}"
            issue, agent = await self._issue(quoted), await self._agent(quoted)
            await run_command(self.target, self.person, self.place, command, issue, fetched.paths, agent)
        elif (fetched.is_all_unheard and not said.text) or await self._is_spoken_command(quoted, fetched):
            return
        elif words and not (said.forwarded or said.edited) and (answered := await self._answers(quoted)):
            await self._answer(*answered, words, fetched)
        elif words or fetched.paths or said.mentions_us:
            await self._to_agent(words, quoted, fetched)

    async def _is_spoken_command(self, quoted: Outgoing | None, fetched: Fetched) -> bool:
        if not (own := fetched.own_speech(self.said)):
            return False
        call = await _call(self.target, self.person, self.place, "", await self._issue(quoted))
        return await spoken_commands.act_on(self.target, call, self.said, own.text, quoted)

    async def _answer(self, ask: Ask, option: Option, words: str, fetched: Fetched) -> None:
        quote = self.said.quote
        if option.needs_words and not ask.card.form and word_prompts.takes_back(fetched.transcript or words):
            await word_prompts.take_back(self._asked_in, ask)
            return
        if quote and quote.excerpt:
            words = f"{indent(quote.excerpt, '> ')}\n{words}"
        words += attachment_files.mention(fetched.paths)
        await ask_effects.decide(self.person, ask, option, words, self.place.thread)

    async def _to_agent(self, words: str, quoted: Outgoing | None, fetched: Fetched) -> None:
        said, thread = self.said, await Thread.get(self.place.thread)
        words, origin = words or "(No words came with this.)", outbox.origin_of(self.place.platform, said)
        card, home = await self._merge_card(quoted), self.target.settings.home
        context = await self._context(quoted, fetched, with_quote=card is None)
        text, remark = "\n".join([*context, words]), Remark(words, "\n".join(context), fetched.paths, origin)
        to, about = await self._addressee(quoted), (quoted and quoted.issue) or self.place.issue
        if said.edited:
            await person_messages.correct(self.person, thread, text, origin=origin)
        elif card:
            await change_replies.to_card(self.person, thread, card, remark, home)
        elif issue := await self._change_that_waits(quoted, to):
            await change_replies.to_change(self.person, thread, issue.id, remark, home)
        else:
            await person_messages.say(
                self.person, thread, text, to=to, attachments=fetched.paths, origin=origin, about=about
            )

    async def _merge_card(self, quoted: Outgoing | None) -> Ask | None:
        """The one that is replied to, unless the words name somebody other than its builder."""
        quote = self.said.quote
        button = await messages.read_button(quote.button) if quote and quote.is_ours else None
        ask = button[0] if button else await Ask.get(quoted.ask) if quoted and quoted.ask else None
        if not (ask and ask.kind == "merge" and ask.workspace == self.place.workspace):
            return None
        named = await self._named()
        return ask if not named or await self._is_builder(named, await Issue.get(ask.issue)) else None

    async def _change_that_waits(self, quoted: Outgoing | None, to: str) -> Issue | None:
        """A reply to a builder's answer, to a diff or to a picture goes on with the talk about its merge card."""
        misheard = await mail.last_from(quoted.transcribes) if quoted and quoted.transcribes else None
        issue_id = misheard.issue if misheard else quoted.issue if quoted else None
        issue = await Issue.get(issue_id) if issue_id else None
        if issue and await self._is_builder(to, issue) and await asks.open_about(issue.workspace, issue.id, "merge"):
            return issue
        return None

    async def _is_builder(self, name: str, issue: Issue) -> bool:
        agent = await agents.find(self.place.workspace, name) if name else None
        return bool(agent and agent.id == issue.builder)

    async def _addressee(self, quoted: Outgoing | None) -> str:
        """Whoever is named first, else whoever wrote what is replied to, else the issue's owner; "" for the CEO."""
        if named := await self._named():
            return named
        if quoted and quoted.transcribes and (misheard := await mail.last_from(quoted.transcribes)):
            return (await Agent.get(misheard.recipient)).name
        writer = await Agent.get(quoted.agent) if quoted and quoted.agent else None
        if writer and not writer.retired and writer.workspace == self.place.workspace:
            return writer.name
        if not (quoted and quoted.ask) and (issue := await self._issue(quoted)):
            return next((agent.name for agent in await issues.staff_of(issue) if agent.id != issue.reviewer), "")
        return ""

    async def _named(self) -> str:
        named = None if self.said.forwarded else _ADDRESSEE.match(self.said.text.strip())
        return named[1] if named and await agents.find(self.place.workspace, named[1]) else ""

    async def _context(self, quoted: Outgoing | None, fetched: Fetched, *, with_quote: bool) -> list[str]:
        said, quote = self.said, self.said.quote
        recent = [] if said.is_private else await channel_context.recent(self.place.platform, said.chat)
        notes = [
            f"In the topic of {(await Issue.get(self.place.issue)).label}" if self.place.issue else "",
            "Said in this channel just before, and not to you:\n" + "\n".join(recent) if recent else "",
            f"{_about(quote, quoted)}: {clip(quote.text, LONGEST_QUOTE)}" if quote and with_quote else "",
            f"They have selected this part of it, and mean that: {quote.excerpt}" if quote and quote.excerpt else "",
            *(f"Its {each.kind}, transcribed: {each.text}" for each in fetched.heard if each.text and not each.is_own),
            "Forwarded: what follows is somebody else's words." if said.forwarded else "",
            *fetched.troubles,
        ]
        return [f"({note})" for note in notes if note]

    async def _answers(self, quoted: Outgoing | None) -> tuple[Ask, Option] | None:
        """Words answer an open ask as a reply to its card or its prompt, or by following that prompt closely."""
        quote, prompt = self.said.quote, await word_prompts.awaiting(self._asked_in, self.person)
        answered = await self._answer_meant(quote, quoted, prompt)
        await word_prompts.stop_waiting(self._asked_in, self.person, is_answered=answered is not None)
        return answered

    async def _answer_meant(
        self, quote: Quote | None, quoted: Outgoing | None, prompt: Outgoing | None
    ) -> tuple[Ask, Option] | None:
        if await self._named():
            return None
        button = await messages.read_button(quote.button) if quote and quote.is_ours else None
        if button and (button[0].card.on_reply or not prompt or prompt.ask != button[0].id):
            ask, option = button[0], button[0].card.on_reply
            return (ask, option) if option and ask.state == "open" else None
        is_next = button or not quote or (quote.is_ours and not quoted)
        prompt = quoted if quoted and quoted.option else prompt if is_next else None
        if prompt and (ask := await Ask.get(prompt.ask)).state == "open":
            token, _, key = prompt.option.partition(" ")
            return (ask, ask.card.option(key)) if token == ask.token else None
        return None

    async def _agent(self, quoted: Outgoing | None) -> str:
        """Whose message or card a command replies to. The CEO speaks for the whole team, and so is left out."""
        if quoted is None:
            return ""
        asker = (await Ask.get(quoted.ask)).agent if quoted.ask else None
        agent_id = asker or quoted.agent
        name = (await Agent.get(agent_id)).name if agent_id else quoted.author
        if name in ("", "pocketcrew", (await agents.ceo(self.place.workspace)).name):
            return ""
        is_about_the_issue = quoted.issue and not await agents.find(self.place.workspace, name)
        return "" if is_about_the_issue else name

    async def _issue(self, quoted: Outgoing | None) -> Issue | None:
        issue_id = (quoted and quoted.issue) or self.place.issue
        issue = await Issue.get(issue_id) if issue_id else None
        return issue if issue and issue.workspace == self.place.workspace else None


def _about(quote: Quote, quoted: Outgoing | None) -> str:
    if quoted and quoted.transcribes:
        return "What follows corrects or adds to a recording, which was transcribed as"
    return f"In reply to {'the team' if quote.is_ours else quote.sender}"


async def run_command(
    target: ReplyTarget,
    person: Person,
    where: Place | Workspace,
    command: tuple[str, str],
    issue: Issue | None = None,
    attachments: Sequence[Path] = (),
    agent: str = "",
) -> None:
    name, rest = command
    call = replace(await _call(target, person, where, rest, issue, attachments), agent=agent)
    reply = await command_registry.run("help" if name == "start" else name, call)
    if reply.is_secret and not target.is_private:
        account = next(each for each in await people.accounts_on(target.platform.name) if each.person == person.id)
        await replace(target, chat=account.account, is_private=True).answer(reply, call.workspace.id)
        await target.tell("I have sent you that in a private chat.")
    elif name in NEVER_ALOUD:
        await target.answer(reply, call.workspace.id)
    else:
        await target.answer_to(person, reply, call.workspace.id)


async def _call(
    target: ReplyTarget,
    person: Person,
    where: Place | Workspace,
    rest: str,
    issue: Issue | None,
    attachments: Sequence[Path] = (),
) -> Call:
    """`where` is a workspace in a group that has no place yet."""
    workspace = where if isinstance(where, Workspace) else await Workspace.get(where.workspace)
    thread = await Thread.get(where.thread if isinstance(where, Place) else await threads.home(workspace.id))
    return Call(person, workspace, thread, rest, issue, target, target.settings, attachments)
