"""What a message or a press means."""

import logging
import re
from datetime import timedelta
from pathlib import Path

from bot.chat import drawing, outbox, places, relaying
from bot.chat.outbox import Outgoing
from bot.chat.places import Place
from bot.chat.platform import Message, Platform, Pressed, Said, Sender
from bot.chat.rich_text import RichText, defuse, plain, show_invisible, styled
from core.base.store.rows import now
from core.base.system.clipping import clip
from core.base.system.refusal import Refusal
from core.control.actions import deciding, talking
from core.control.commands import typed
from core.team import pairing, people, workspaces
from core.team.asks import Ask
from core.team.cards import Option
from core.team.people import Person
from core.team.threads import Thread

log = logging.getLogger(__name__)

COMMAND = re.compile(r"/([A-Za-z_]\w*)(?:\s+(.*))?", re.DOTALL)
PROMPT_LASTS = timedelta(minutes=10)
LONGEST_DIFF_IN_CHAT = 3500
LONGEST_DIFF_FILE = 10_000_000
LONGEST_QUOTE = 2000

MENU = [(name, command.purpose) for name, command in typed.COMMANDS.items()]


class Listener:
    def __init__(self, platform: Platform, home: Path) -> None:
        self._platform, self._home = platform, home
        self._strangers: set[str] = set()

    async def hear(self, update: Said | Pressed) -> str:
        person = await people.identify(self._platform.name, update.sender.id)
        if person is None:
            await self._meet_stranger(update)
            return ""
        if person.name != update.sender.name:
            await person.change(name=update.sender.name)
        if isinstance(update, Pressed):
            return await self._press(person, update)
        await self._message(person, update)
        return ""

    async def tell(self, chat: str, text: str | RichText) -> None:
        body = defuse(plain(text)) if isinstance(text, str) else text
        await outbox.put(self._platform.name, chat, drawing.as_messages(self._platform, body))

    async def _meet_stranger(self, update: Said | Pressed) -> None:
        """A stranger gets in with a pairing code. Anything else reaches no model and gets no answer."""
        sender: Sender = update.sender
        command = COMMAND.fullmatch(update.text) if isinstance(update, Said) else None
        code = command[2] if command and command[1] == "start" else None
        if code and await pairing.redeem(code.strip(), self._platform.name, sender.id, sender.name):
            log.warning("Paired with %s.", show_invisible(sender.name))
            await self.tell(update.chat, f"Paired. This chat now steers your team.\n\n{typed.INTRODUCTION}")
            await relaying.seat_everyone(self._platform)
        elif code:
            await self.tell(
                update.chat, "That link has been used or has expired. `pocketcrew up --pair` prints a new one."
            )
        elif sender.id not in self._strangers and len(self._strangers) < 1000:
            self._strangers.add(sender.id)
            log.warning(
                "%s (id %s) wrote to the bot without being paired, and was not let in.",
                show_invisible(sender.name),
                sender.id,
            )

    async def _message(self, person: Person, said: Said) -> None:
        place = await self._current_place(said.chat)
        thread, is_own_words = await Thread.get(place.thread), not (said.forwarded or said.edited)
        prompt = await Outgoing.get(place.prompt) if place.prompt else None
        if prompt:
            await place.change(prompt=None)
        if said.attachment:
            rest = ", but its caption did" if said.text else ": please type it"
            await self.tell(said.chat, f"I can only read text, so the {said.attachment} did not reach the team{rest}.")
        if is_own_words and (command := COMMAND.fullmatch(said.text.strip())):
            await self._command(person, place, thread, command[1].lower(), (command[2] or "").strip())
        elif is_own_words and said.text and (answering := await self._ask_answered_by(said, prompt)):
            await deciding.decide(person, *answering, said.text)
        elif said.text:
            await talking.say(person, thread, _with_context(said))

    async def _command(self, person: Person, place: Place, thread: Thread, name: str, rest: str) -> None:
        if name == "workspace" and rest:
            chosen = workspaces.choose(await people.workspaces_of(person), rest)
            await switch_chat(self._platform, place.chat, chosen.id)
        answer = await typed.run(person, thread.workspace, "help" if name == "start" else name, rest)
        await self.tell(place.chat, plain(answer) if name in ("help", "start") else answer)

    async def _ask_answered_by(self, said: Said, prompt: Outgoing | None) -> tuple[Ask, Option] | None:
        """Words answer an open ask as a reply to its card or its prompt, or by following that prompt closely."""
        if button := await drawing.read_button(said.quoted_button):
            ask, option = button[0], button[0].card.on_reply
            return (ask, option) if option and ask.state == "open" else None
        if prompt and now() - prompt.created > PROMPT_LASTS:
            prompt = None
        if said.reply_to and not (prompt and prompt.message_id in ("", said.reply_to)):
            prompt = await outbox.prompt_shown_as(self._platform.name, said.chat, said.reply_to)
        if prompt and (ask := await Ask.get(prompt.ask)).state == "open":
            return ask, ask.card.option(prompt.option)
        return None

    async def _press(self, person: Person, press: Pressed) -> str:
        button = await drawing.read_button(press.data)
        if button is None:
            return "This card is not one that I know."
        ask, option = button
        copy = await self._copy_pressed(ask, press)
        if not option.chosen:
            await self._show_diff(person, ask, press.chat)
        elif ask.state != "open":
            await relaying.redraw(self._platform, ask, copy)
            return f"Already settled. {ask.outcome}"
        elif option.needs_words:
            await deciding.require_entitled(person, ask)
            question = Message(plain(f"{option.needs_words} Send it as your next message."), wants_reply=True)
            prompt = await outbox.put(self._platform.name, press.chat, [question], ask=ask.id, option=option.key)
            await (await self._current_place(press.chat)).change(prompt=prompt and prompt.id)
        else:
            await deciding.decide(person, ask, option)
            return option.chosen
        return ""

    async def _copy_pressed(self, ask: Ask, press: Pressed) -> Outgoing:
        """A kill between a send and its record leaves a copy that we have no row for."""
        for copy in await outbox.about(ask.id):
            if (copy.chat, copy.message_id) == (press.chat, press.message):
                return copy
        return await Outgoing.add(platform=self._platform.name, chat=press.chat, ask=ask.id, message_id=press.message)

    async def _show_diff(self, person: Person, ask: Ask, chat: str) -> None:
        name, diff = await deciding.diff_of(person, ask, self._home)
        if len(diff) <= LONGEST_DIFF_IN_CHAT:
            await self.tell(chat, styled(diff, "pre", "diff"))
        else:
            await outbox.put(
                self._platform.name, chat, [Message(plain(clip(diff, LONGEST_DIFF_FILE) + "\n"), file_name=name)]
            )

    async def _current_place(self, chat: str) -> Place:
        if not (found := await places.of_chat(self._platform.name, chat)):
            await relaying.seat_everyone(self._platform)
            found = await places.of_chat(self._platform.name, chat)
        if not found:
            raise Refusal("You are in no workspace yet: ask its owner.")
        return found[0]


async def switch_chat(platform: Platform, chat: str, workspace_id: int) -> None:
    """From now on, what is written in `chat` goes to that workspace."""
    await relaying.seat_everyone(platform)
    for place in await places.of_chat(platform.name, chat):
        if (await Thread.get(place.thread)).workspace == workspace_id:
            await places.make_current(place)


def _with_context(said: Said) -> str:
    notes = [
        "(A correction of an earlier message.)" if said.edited else "",
        "(Forwarded: somebody else's words.)" if said.forwarded else "",
        f"(Came with a {said.attachment} that you cannot see.)" if said.attachment else "",
        f"(In reply to: {clip(said.quoted, LONGEST_QUOTE)})" if said.quoted else "",
    ]
    return "\n".join(filter(None, [*notes, said.text]))
