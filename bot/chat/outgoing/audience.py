"""Who sees what: the places in which an event is shown, and whether it makes a sound there."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from bot.chat.outgoing.places import Place
from bot.chat.render.platform import parent_of
from core.base.store.database import fetch
from core.control.actions.ask_effects import EFFECTS
from core.team.messages.asks import Ask
from core.team.workspace import people, quiet_hours
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread

SPOTS = """
    SELECT place.*, identity.person, coalesce(problem, '') AS problem FROM place
    LEFT JOIN identity ON is_private AND (identity.platform, account) = (place.platform, place.chat)
    LEFT JOIN chat_state ON (chat_state.platform, chat_state.chat) = (place.platform, place.chat)
    WHERE workspace = $1 AND place.platform = ANY($2) AND (issue IS NULL OR issue = $3 OR thread = $4)
    ORDER BY place.id"""


@dataclass(frozen=True)
class Spot:
    place: Place
    person: Person | None
    """Whose private chat it is."""
    role: str
    is_reachable: bool

    @property
    def group(self) -> tuple[str, str]:
        return self.place.platform, parent_of(self.place.chat)


@dataclass(frozen=True)
class Audience:
    """The places that bear on one thread of a workspace."""

    thread: int
    spots: list[Spot]
    members: list[tuple[Person, str]]
    lost_group: tuple[str, str] | None
    """The group of the thread's topic, if that topic is gone."""
    at_browser: int | None
    """The person whose thread in the web view it is."""

    def origin(self) -> list[Spot]:
        """Where it is shown. Failing that, the channel around its topic, or its person's or first owner's chats."""
        owner = next((spot.person.id for spot in self.spots if spot.person and spot.role == "owner"), None)
        own = [spot for spot in self.spots if spot.place.thread == self.thread]
        around = [spot for spot in self.channels() if (spot.place.platform, spot.place.chat) == self.lost_group]
        return own or around or self.of_person(self.at_browser) or self.of_person(owner)

    def channels(self, *hearing: str) -> list[Spot]:
        return [spot for spot in self.spots if spot.place.hears in (hearing or ("all", "milestones", "needs"))]

    def of_person(self, person_id: int | None) -> list[Spot]:
        return [spot for spot in self.spots if spot.person and spot.person.id == person_id]

    def topics(self, issue_id: int) -> list[Spot]:
        """The issue's own, in channels that hear everything."""
        groups = {spot.group for spot in self.channels("all")}
        return [spot for spot in self.spots if spot.place.issue == issue_id and spot.group in groups]

    def for_ask(self, ask: Ask, heard_at: datetime | None = None) -> list[Spot]:
        return self.for_card(ask.kind, heard_at, is_private=ask.kind == "question" and not ask.issue)

    def for_card(self, kind: str, heard_at: datetime | None = None, *, is_private: bool = False) -> list[Spot]:
        """A card always reaches somebody who may answer it; a reminder, somebody who will hear it at that time."""
        origin, least = self.origin(), EFFECTS[kind][0]
        channels = [] if is_private else self.channels()
        linked = [other for spot in origin if spot.person for other in self.of_person(spot.person.id)]
        shown = one_per_group([*origin, *linked, *channels])
        useful = [
            spot
            for spot in self.spots
            if (not spot.person or people.reaches(spot.role, least))
            and not (heard_at and self.is_quiet(spot, heard_at))
        ]
        if any(spot.is_reachable and spot in useful for spot in shown):
            return shown
        return one_per_group([*shown, *(spot for spot in useful if spot.person)])

    def is_quiet(self, spot: Spot, moment: datetime) -> bool:
        """A channel is quiet when all who may approve are."""
        approvers = [person for person, role in self.members if people.reaches(role, "approver")]
        listeners = [spot.person] if spot.person else approvers
        return bool(listeners) and all(quiet_hours.is_quiet(person, moment) for person in listeners)


def one_per_group(spots: list[Spot]) -> list[Spot]:
    """A forum does not get the same thing twice, unless several of its topics were each bound to hear it."""
    kept: list[Spot] = []
    for spot in spots:
        rivals = [other for other in kept if other.group == spot.group]
        if spot not in kept and all(spot.place.hears and other.place.hears for other in rivals):
            kept.append(spot)
    return kept


async def load(
    platforms: Collection[str], workspace_id: int, thread_id: int, issue_id: int | None, down: Collection[str] = ()
) -> Audience:
    members = await people.members_of(workspace_id)
    known: dict[int | None, tuple[Person | None, str]] = {person.id: (person, role) for person, role in members}
    spots, lost_group = [], None
    for row in map(dict, await fetch(SPOTS, workspace_id, list(platforms), issue_id, thread_id)):
        (person, role), problem = known.get(row.pop("person"), (None, "")), row.pop("problem")
        spot = Spot(Place.of(row), person, role, not problem and row["platform"] not in down)
        if spot.place.is_gone:
            lost_group = spot.group if spot.place.thread == thread_id else lost_group
        elif person or not spot.place.is_private:
            spots.append(spot)
    has_a_place = any(spot.place.thread == thread_id for spot in spots)
    return Audience(
        thread_id, spots, members, lost_group, None if has_a_place else (await Thread.get(thread_id)).person
    )
