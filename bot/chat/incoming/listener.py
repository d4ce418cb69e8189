"""Handles stored updates: who is this, may they speak here, and to whom?"""

import json
import logging
from collections.abc import Awaitable, Callable, Sequence

from bot.chat.incoming import buttons, channel_context, inbox, picked_messages, router, voice_transcripts
from bot.chat.incoming.albums import Arrival, gather
from bot.chat.incoming.attachments import NOTES, Fetched, fetch_all
from bot.chat.incoming.inbox import Incoming
from bot.chat.incoming.reply_target import ReplyTarget
from bot.chat.incoming.voice_notes import Ear, recordings_in
from bot.chat.outgoing import outbox, places, undeliverable
from bot.chat.outgoing.places import Place
from bot.chat.outgoing.relay import Relay
from bot.chat.render.platform import (
    Act,
    Moved,
    Picked,
    Platform,
    Pressed,
    Quote,
    Rejected,
    Said,
    Sender,
    TryLater,
    Update,
    parent_of,
)
from bot.chat.render.rich_text import show_invisible
from core.base.speech.transcriber import Transcriber
from core.base.store.database import OUTAGES, transaction
from core.base.store.rows import now
from core.base.store.slow_parts import in_one_transaction
from core.base.system.logs import explain
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.commands import command_registry
from core.control.commands.spoken import spoken_hints
from core.team.workspace import pairing_codes, people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace

log = logging.getLogger(__name__)

MOST_STRANGERS_LOGGED = 1000
LOOK_UP_AGAIN_SECONDS = 3
NOT_IN = "You are not on this team. An owner can /invite you."
LARGEST_COMMAND = 200_000
"""In bytes: some 20 seconds of a voice note at the highest rate that phones use."""
NO_TEAM_YET = "There is no team yet: it starts when `pocketcrew up FOLDER` is run on its machine."
ONLY_COMMANDS = "As a viewer you can speak only commands, such as “status”, in a short voice note of your own."


class Listener:
    def __init__(
        self,
        platform: Platform,
        relay: Relay,
        settings: Settings,
        transcriber: Transcriber,
        done: Callable[[str, str, str], Awaitable[None]],
    ) -> None:
        """`done` gets the chat, the receipt and what to show for it, once an update has been committed."""
        self._platform, self._relay, self._settings, self._done = platform, relay, settings, done
        self._transcriber = transcriber
        self._strangers: set[str] = set()

    async def work_through(self, lane: str) -> float | None:
        """Returns when to look again."""
        rows = await inbox.waiting(self._platform.name, lane)
        may_be_more = len(rows) == inbox.AT_ONCE  # one that comes meanwhile nudges the lane
        arrivals = [Arrival(self._platform.read(json.loads(row.payload)), row.created) for row in rows]
        while rows:
            gathered = gather(arrivals, now())
            if gathered.wait:
                return gathered.wait
            try:
                await self._handle([rows[index] for index in gathered.indexes], gathered.update)
            except TryLater as fault:
                log.info("A message on %s has to wait: %s", self._platform.title, fault)
                return fault.seconds or LOOK_UP_AGAIN_SECONDS
            for index in reversed(gathered.indexes):
                del rows[index], arrivals[index]
        return 0 if may_be_more else None

    async def complete(self, chat: str, sender: Sender, command: str, typed_so_far: str) -> list[str]:
        name = self._platform.name
        person = await people.identify(name, sender.id)
        place = (
            await places.current(name, chat)
            or await places.current(name, parent_of(chat))
            or await places.current(name, sender.id)
        )
        return (
            await command_registry.suggest(person, place.workspace, command, typed_so_far) if person and place else []
        )

    async def _handle(self, rows: Sequence[Incoming], update: Update | None) -> None:
        """Act on an update and mark it, in one transaction. Slow parts of the act run before that one."""
        if isinstance(update, Picked) and not await picked_messages.is_meant(self._platform.name, update):
            update = None
        if update is None or isinstance(update, Moved):
            if update:
                await undeliverable.moved(self._platform.name, update.chat, update.to)
            await inbox.mark_handled(rows)
        else:
            await self._act_on(rows, update)

    async def _act_on(self, rows: Sequence[Incoming], update: Act) -> None:
        target = ReplyTarget(self._platform, update.chat, update.chat == update.sender.id, self._relay, self._settings)
        fetched = Fetched()

        async def act() -> str:
            await inbox.mark_handled(rows)
            return await self._hear(target, update, fetched)

        try:
            update, fetched = await self._prepare(target, update)
            shown = await in_one_transaction(act)
        except (*OUTAGES, TryLater):
            raise
        except Exception as error:  # one bad update must not hold up those behind it
            shown = explain(error)
            async with transaction():
                await inbox.mark_handled(rows, keep=not isinstance(error, Refusal))
                if isinstance(update, Said):
                    await voice_transcripts.show(target, update, fetched)
                if target.is_private or not update.receipt:  # in a group, a spinner tells that person alone
                    await target.tell(shown)
        await self._done(update.chat, update.receipt, shown)

    async def _prepare(self, target: ReplyTarget, update: Act) -> tuple[Act, Fetched]:
        """The slow parts. Nothing is looked up for what a stranger does in a group."""
        person = await people.identify(self._platform.name, update.sender.id)
        try:
            if person or (target.is_private and isinstance(update, Said)):
                update = await self._platform.look_up(update)
        except Rejected as rejection:
            raise Refusal(str(rejection)) from None
        if person and isinstance(update, Picked):
            return update, await picked_messages.fetch(target, person, update)
        return update, await self._fetch(update) if isinstance(update, Said) else Fetched()

    async def _fetch(self, said: Said) -> Fetched:
        """Slow, and so before the transaction. Of a viewer, only a note that may be a command is fetched."""
        quoted = said.quote.attachments if said.quote and not said.quote.is_ours else ()
        notes = tuple(each for each in said.attachments if each.kind in NOTES)
        if not (wanted := notes if said.edited else said.attachments + quoted):  # an edit replaces the transcript too
            return Fetched()
        name = self._platform.name
        person = await people.identify(name, said.sender.id)
        place = await self._place_of(said) if person else None
        if not (person and place and router.is_for_us(said, place)):
            return Fetched()
        if not await _is_member(person, place):
            if not (notes and router.is_for_us(said, None) and await people.role_of(person, place.workspace)):
                return Fetched()
            if not (said.is_bare and notes[0].size <= LARGEST_COMMAND):
                return Fetched(problems=[ONLY_COMMANDS])
            wanted = notes
        fetched = await fetch_all(self._platform, self._settings.home, place.workspace, wanted)
        if recordings_in(fetched):
            hints = await spoken_hints.hints_for(person, await Workspace.get(place.workspace), self._settings.home)
            ear = Ear(self._transcriber, self._platform, said.chat, lambda: self._done(said.chat, "", ""))
            await ear.listen(fetched, hints, said.attachments)
        return fetched

    async def _hear(self, target: ReplyTarget, update: Act, fetched: Fetched) -> str:
        command = router.command_in(update) if isinstance(update, Said) else None
        if target.is_private and command and command[0] in ("start", "join") and command[1]:
            await self._admit(target, update.sender, command[1])
            return ""
        person = await people.identify(self._platform.name, update.sender.id)
        if person is None:
            self._note_stranger(target, update.sender)
            return NOT_IN
        if person.name != update.sender.name:
            await person.change(name=update.sender.name)
        if isinstance(update, Pressed) and update.data.startswith(("/voice ", "/model ", "/help ", "/sessions ")):
            update = Said(update.chat, update.sender, "", update.data, quote=Quote(update.message, is_ours=True))
        if isinstance(update, Pressed):
            return await buttons.press(target, person, update)
        if isinstance(update, Picked):
            return await picked_messages.file(target, person, update, fetched)
        await self._message(target, person, update, fetched)
        return ""

    async def _message(self, target: ReplyTarget, person: Person, said: Said, fetched: Fetched) -> None:
        name = self._platform.name
        place = await self._place_of(said)
        if not router.is_for_us(said, place):
            if place and await _is_member(person, place):
                await channel_context.note(name, said)
        elif place and not (router.is_for_us(said, None) or await _is_member(person, place)):
            return  # in a chatty channel, onlookers' chatter is not refused line by line
        elif place:
            await voice_transcripts.show(target, said, fetched, place.workspace)
            await voice_transcripts.note_manner(person, said, fetched)
            if fetched.troubles:
                await target.tell("\n".join(fetched.troubles))
            await router.Words(target, person, place, said).route(fetched)
            if fetched.own_speech(said):
                await voice_transcripts.offer_speech(target, person, place.workspace)
        elif not (own := await places.current(name, said.sender.id)):
            await self._relay.seat_everyone()
            if not await places.current(name, said.sender.id):
                raise Refusal(NOT_IN)
            await self._message(target, person, said, fetched)
        elif said.is_private:
            raise Refusal("You are no longer in the workspace that you are replying to.")
        elif (command := router.command_in(said)) and command[0] in ("bind", "help"):
            await router.run_command(target, person, await Workspace.get(own.workspace), command)
        else:
            raise Refusal("This chat belongs to no workspace yet. An owner can /bind it.")

    async def _place_of(self, said: Said) -> Place | None:
        """In a private chat, a reply belongs to the workspace that it answers, whichever is the current one."""
        name = self._platform.name
        if not said.is_private:
            return await places.in_group(name, said.chat)
        quoted = await outbox.quoted_in(name, said)
        if quoted and quoted.workspace:
            return await places.of_workspace(name, said.chat, quoted.workspace)
        return await places.current(name, said.chat)

    async def _admit(self, target: ReplyTarget, sender: Sender, code: str) -> None:
        person = await pairing_codes.redeem(code, self._platform.name, sender.id, sender.name)
        log.warning("Paired with %s on %s.", show_invisible(sender.name), self._platform.title)
        roles = {each.name: await people.role_of(person, each.id) for each in await people.workspaces_of(person)}
        seats = [f"{name} ({role})" for name, role in roles.items()]
        where = f"You are in {', '.join(seats)}." if seats else NO_TEAM_YET
        introduction = command_registry.introduction(max(roles.values(), key=people.RANKS.index, default=""))
        await target.tell(f"Paired. {where}\n\n{introduction} /help lists the commands.")
        await self._relay.seat_everyone()

    def _note_stranger(self, target: ReplyTarget, sender: Sender) -> None:
        """A stranger reaches no model and gets no message. The owner may want their id."""
        if target.is_private and sender.id not in self._strangers and len(self._strangers) < MOST_STRANGERS_LOGGED:
            self._strangers.add(sender.id)
            name = show_invisible(sender.name)
            log.warning(
                "%s (%s id %s) wrote without being paired, and was not let in.", name, self._platform.title, sender.id
            )


async def _is_member(person: Person, place: Place) -> bool:
    return people.reaches(await people.role_of(person, place.workspace), "member")
