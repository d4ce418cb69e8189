"""What a person chooses for themselves, in every workspace: their clock and their voice."""

from dataclasses import dataclass

from core.base.speech import languages
from core.base.speech.speaker import valid_name
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.team.workspace import quiet_hours, voice_choices
from core.team.workspace.people import Person
from core.work.issues.fields import valid_choice


@dataclass(frozen=True)
class Clock:
    """An empty zone is the machine's, and an empty time is none."""

    zone: str
    quiet_from: str
    quiet_until: str
    digest_at: str


@dataclass(frozen=True)
class Speech:
    mode: str
    """When replies in Telegram and Discord are spoken: off, spoken (when you have spoken) or always."""
    on_device: bool
    online_name: str
    language: str
    """Empty to have it worked out."""


async def set_clock(person: Person, clock: Clock) -> None:
    times = {
        name: quiet_hours.read_time(text) if text.strip() else ""
        for name, text in vars(clock).items()
        if name != "zone"
    }
    if bool(times["quiet_from"]) != bool(times["quiet_until"]):
        raise Refusal("Give both ends of the quiet hours, or neither.")
    digested = person.digested if times["digest_at"] == person.digest_at else now()
    await person.change(
        zone=quiet_hours.read_zone(clock.zone) if clock.zone.strip() else "", digested=digested, **times
    )


async def set_speech(person: Person, speech: Speech) -> None:
    choice, language, name = await voice_choices.of(person.id), speech.language.strip(), speech.online_name.strip()
    await choice.change(
        mode=valid_choice(speech.mode, ("off", "spoken", "always"), "a time to speak"),
        on_device=speech.on_device,
        online_name=valid_name(name, is_online=True) if name else "",
        language=languages.code_for(language) if language else (choice.language if not choice.language_fixed else ""),
        language_fixed=bool(language),
        offered=True,
    )


def clock_in_words(person: Person) -> str:
    zone = person.zone or "the time zone of the machine"
    return f"Your clock shows {quiet_hours.local(person, now()):%H:%M} ({zone})."
