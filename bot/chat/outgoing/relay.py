"""Turns events into outgoing messages, in the transaction that claims them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bot.chat.outgoing import audience, card_pictures, live_cards, messages, outbox, places, voice_queue
from bot.chat.outgoing.audience import Audience, Spot, one_per_group
from bot.chat.outgoing.messages import Artist
from bot.chat.render.platform import Message, Platform
from bot.chat.render.rich_text import defuse, join, plain, styled
from core.base.store.database import OUTAGES, fetch, transaction
from core.base.store.rows import now
from core.base.system.logs import explain
from core.base.system.text_length import clip
from core.control.actions.issues import issue_from_chat
from core.control.commands.spoken.spoken_dispatch import card_aloud
from core.control.reports import live_line
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.turns.leases import Turn
from core.team.workspace import events, people, workspaces
from core.team.workspace.events import Event
from core.team.workspace.threads import Thread
from core.work.issues.issues import Issue
from core.work.issues.page_pictures import Screenshot

BATCH = 20
LONGEST_NOTE = 900
TOPIC_HINT = "Mention me here to direct whoever is working on this."

DROP_FOR_THOSE_OUT = """
    UPDATE outgoing SET content = '' FROM place
    WHERE content <> '' AND is_private AND (place.platform, place.chat) = (outgoing.platform, outgoing.chat)
      AND NOT EXISTS (SELECT FROM identity WHERE (identity.platform, account) = (place.platform, place.chat))"""


class Relay:
    """Needs no platform to be reachable: what is for one that is down waits in the outbox."""

    def __init__(self, platforms: Mapping[str, Platform], home: Path) -> None:
        self.platforms, self._home = platforms, home
        self.open: set[str] = set()
        """The names of those that have been reached."""
        self.down: set[str] = set()
        """And of those that were tried in vain."""
        self._seated: set[int] = set()

    async def relay_events(self) -> bool:
        """Whether more may be waiting. An event that cannot be shown holds up none behind it."""
        try:
            return await self._relay_batch(BATCH) == BATCH
        except OUTAGES:
            raise
        except Exception:
            return await self._relay_or_pass_one()

    async def _relay_batch(self, size: int) -> int:
        async with transaction():
            claimed = await events.claim(size)
            for event in claimed:
                await self._relay(event)
        return len(claimed)

    async def _relay_or_pass_one(self) -> bool:
        try:
            await self._relay_batch(1)
        except OUTAGES:
            raise
        except Exception as error:
            news = f"A message could not be shown here. {explain(error)}"
            async with transaction():
                for event in await events.claim(1):
                    if event.kind != "trouble":
                        await events.emit(
                            event.thread, "trouble", f"{news}\n\n{clip(event.text, LONGEST_NOTE)}".strip()
                        )
        return True

    async def seat_everyone(self) -> None:
        """Give each admitted account its places, and show the open cards wherever they are missing."""
        async with transaction():
            await fetch(DROP_FOR_THOSE_OUT)
            for name in self.platforms:
                for identity in await people.accounts_on(name):
                    await places.make_missing(identity)
            for workspace in await workspaces.every():
                self._seated.add(workspace.id)
                for ask in await asks.open_in(workspace.id):
                    await self._ask(
                        await audience.load(self.platforms, workspace.id, ask.thread, None, self.down), ask, ""
                    )

    async def _relay(self, event: Event) -> None:
        if event.kind in ("ask_closed", "ask_changed"):
            return await self._redraw(await Ask.get(event.ask), is_closed_now=event.kind == "ask_closed")
        workspace_id = (await Thread.get(event.thread)).workspace
        if workspace_id not in self._seated:  # it was made while we run
            await self.seat_everyone()
        seen = await audience.load(self.platforms, workspace_id, event.thread, event.issue, self.down)
        if event.kind == "ask":
            return await self._ask(seen, await Ask.get(event.ask), event.text)
        if seen.at_browser and await _is_part_of_a_talk(event):
            return None
        if event.turn and not (event.kind == "draft" and event.text):
            await outbox.take_down(f"draft {event.turn}")
        told = await _chats_with_card(event.ask) if event.ask else set()
        for spot in _spots_for(seen, event):
            if (spot.place.platform, spot.place.chat) in told:
                continue
            if event.created >= spot.place.since or spot.place.since > now():  # as after a clock was set back
                await self._show(event, spot, is_quiet=seen.is_quiet(spot, now()))
        return None

    async def _show(self, event: Event, spot: Spot, *, is_quiet: bool) -> None:
        place, artist, heading = spot.place, self._artist(spot), await _heading(spot, event.author)
        if event.kind == "issue":
            await self._issue(spot, await Issue.get(event.issue), heading)
        elif event.kind == "draft":
            await outbox.show_live(
                place.platform,
                place.chat,
                f"draft {event.turn}",
                artist.draft(heading, event.text),
                author=event.author,
            )
        elif event.kind == "file" and event.issue and not event.person:
            picture = Screenshot(Path(event.path), event.text)
            await card_pictures.put(artist, place.chat, event.issue, picture, heading)
        else:
            awaited_by = (await Turn.get(event.turn)).person if event.kind == "reply" and event.turn else None
            drawn = _draw(artist, event, heading, is_quiet=is_quiet, is_awaited=bool(awaited_by))
            if event.kind == "progress" and event.issue:
                drawn[-1] = replace(drawn[-1], buttons=messages.go_on_with(await Issue.get(event.issue)))
            await outbox.put(
                place.platform, place.chat, drawn, author=event.author, issue=event.issue, workspace=place.workspace
            )
            if event.kind == "reply":
                await _say_aloud(spot, event.text, awaited_by, event.author)

    async def _issue(self, spot: Spot, issue: Issue, heading: str) -> None:
        place, card = spot.place, messages.issue_card(heading, issue, (await live_line.of(issue)).text)
        new = await outbox.show_live(
            place.platform, place.chat, live_cards.slot_of(issue), card, issue=issue.id, workspace=place.workspace
        )
        if new and place.hears and not issue.is_closed:
            wish = issue_from_chat.for_a_channel(issue.description) or issue.title
            opening = defuse(plain(f"{clip(wish, LONGEST_NOTE)}\n\n{TOPIC_HINT}"))
            about = {"action": "topic", "target": new.id, "issue": issue.id, "is_progress": True}
            await outbox.put(place.platform, place.chat, self._artist(spot).text(opening, silent=True)[:1], **about)

    async def _ask(self, seen: Audience, ask: Ask, reminder: str) -> None:
        have_it = set() if reminder else await _chats_with_card(ask.id)
        for spot in seen.for_ask(ask, now() if reminder else None) if ask.state == "open" else []:
            where = spot.place.platform, spot.place.chat
            if where not in have_it:
                heading = await _heading(spot, "") + (f"{reminder}: " if reminder else "")
                silent = seen.is_quiet(spot, now()) and not ask.urgent
                await card_pictures.put_missing(self._artist(spot), spot.place.chat, ask, await _heading(spot, ""))
                await outbox.put(
                    *where,
                    self._artist(spot).card(ask, heading, silent=silent),
                    ask=ask.id,
                    issue=ask.issue,
                    workspace=ask.workspace,
                )
                if not reminder:
                    await _say_aloud(spot, card_aloud(ask))

    async def _redraw(self, ask: Ask, *, is_closed_now: bool) -> None:
        """Every copy shows the same. A question too long to replace the last one comes as a new card."""
        for copy in await outbox.copies_of(ask.id):
            platform = self.platforms.get(copy.platform)
            if platform and await places.of_workspace(copy.platform, copy.chat, ask.workspace):  # not for one who left
                parts = messages.card_parts(platform, ask)
                if len(parts) > 1 and ask.state == "open":
                    await outbox.put(copy.platform, copy.chat, parts, ask=ask.id, issue=ask.issue)
                    await copy.change(ask=None)
                else:
                    await outbox.edit(copy, parts[-1])
        for prompt in await outbox.prompts_of(ask.id) if is_closed_now else []:
            await outbox.edit(prompt, messages.prompt(ask, prompt.option))

    def _artist(self, spot: Spot) -> Artist:
        return Artist(self.platforms[spot.place.platform], self._home, spot.place.workspace)


async def _chats_with_card(ask_id: int) -> set[tuple[str, str]]:
    return {(copy.platform, copy.chat) for copy in await outbox.copies_of(ask_id)}


async def _is_part_of_a_talk(event: Event) -> bool:
    """Whoever writes in the web view reads the answer there. What comes later finds them in chat too."""
    read = await mail.handled_in(event.turn) if event.turn and not event.person else []
    return event.kind == "draft" or any(each.kind == "message" and each.person for each in read)


def _spots_for(seen: Audience, event: Event) -> Sequence[Spot]:
    """A team channel has the live card in place of a message for each step. A thread of it hears of its own issues."""
    origin = seen.origin()
    match event.kind:
        case "issue":
            return one_per_group([*seen.channels("all", "milestones"), *origin])
        case "note":
            return seen.topics(event.issue)
        case "digest":
            return seen.of_person(event.person) if event.person else seen.channels("all", "milestones")
        case "reply" | "file" if event.person:
            return seen.of_person(event.person)
        case "file" if event.issue:  # a picture of a change
            return seen.for_card("merge")
        case "draft" if not event.text:
            return []
        case "progress" if event.issue and not event.turn:  # with a turn, it goes with that turn's answer
            return [spot for spot in origin if not spot.place.hears]
        case "trouble":
            return one_per_group([*origin, *seen.channels()])
        case "notice" if event.issue:
            return one_per_group([*origin, *seen.channels()])
    return origin


def _draw(artist: Artist, event: Event, heading: str, *, is_quiet: bool, is_awaited: bool) -> list[Message]:
    """What needs a person makes a sound, and so does the answer that they are waiting for."""
    if event.kind == "reply":
        return artist.reply(heading, event.text, silent=is_quiet or not is_awaited)
    if event.kind == "file":
        return artist.file(heading, Path(event.path), event.text)
    text = clip(event.text, LONGEST_NOTE) if event.kind == "note" else event.text
    body = defuse(join([styled(heading, "bold"), plain(text)]))
    return artist.text(body, silent=is_quiet or event.kind not in ("notice", "trouble"))


async def _say_aloud(spot: Spot, markdown: str, awaited_by: int | None = None, author: str = "") -> None:
    """In a channel, it is the choice of whoever asked that counts."""
    if listener := spot.person.id if spot.person else awaited_by:
        place, about = spot.place, {"author": author, "workspace": spot.place.workspace}
        await voice_queue.put(place.platform, place.chat, listener, markdown, is_answer=listener == awaited_by, **about)


async def _heading(spot: Spot, author: str) -> str:
    """Says who speaks, unless it is the CEO, and from which workspace, unless it is the one that the chat is in."""
    return await places.heading_of(spot.place) + ("" if author in ("", "ceo", "pocketcrew") else f"{author}: ")
