"""What a person chooses for themselves, in every workspace: their clock and their voice."""

from dataclasses import dataclass

from core.base.speech import languages
from core.base.speech.speaker import valid_name
from core.base.store.database import transaction
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.team.workspace import quiet_hours, voice_choices
from core.team.workspace.people import Person
from core.team.workspace.voice_choices import VoiceChoice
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
    """When replies in Telegram, Discord and Slack are spoken: off, spoken (when you have spoken) or always."""
    on_device: bool
    online_name: str
    language: str
    """Empty to have it worked out."""


async def set_clock(person: Person, clock: Clock) -> ActResult[None]:
    async with transaction():
        await set_quiet_hours(person, clock.quiet_from, clock.quiet_until, clock.zone)
        await set_digest(person, clock.digest_at)
    return ActResult(None, f"{_digest_in_words(person)} {quiet_hours_in_words(person)}")


async def set_quiet_hours(person: Person, start: str, end: str, zone: str) -> ActResult[None]:
    start, end = _time_or_none(start), _time_or_none(end)
    if bool(start) != bool(end):
        raise Refusal("Give both ends of the quiet hours, or neither.")
    if start and start == end and (start, end) != (person.quiet_from, person.quiet_until):
        raise Refusal(
            f"The quiet hours start and end at {start}: give two different times, or 00:00-23:59 for all day."
        )
    await person.change(quiet_from=start, quiet_until=end, zone=quiet_hours.read_zone(zone) if zone.strip() else "")
    return ActResult(None, quiet_hours_in_words(person))


async def set_zone(person: Person, zone: str) -> ActResult[None]:
    await person.change(zone=quiet_hours.read_zone(zone))
    return ActResult(None, clock_in_words(person))


async def set_digest(person: Person, time: str) -> ActResult[None]:
    time = _time_or_none(time)
    if time != person.digest_at:
        await person.change(digest_at=time, digested=now())
    clock = f" {clock_in_words(person)}" if time else ""
    return ActResult(None, _digest_in_words(person) + clock)


async def set_speech(person: Person, speech: Speech) -> ActResult[None]:
    name = speech.online_name.strip()
    async with transaction():
        voice = await set_voice(
            person,
            mode=valid_choice(speech.mode, ("off", "spoken", "always"), "a time to speak"),
            on_device=speech.on_device,
            online_name=valid_name(name, is_online=True) if name else "",
        )
        language = language_in_words(voice.facts)
        if speech.language.strip() or voice.facts.language_fixed:  # else the usual one that was worked out stays
            language = (await set_language(person, speech.language.strip())).sentence
    return ActResult(None, f"{voice.sentence} {language}")


async def set_voice(person: Person, **columns: object) -> ActResult[VoiceChoice]:
    """`columns` are those of `VoiceChoice`, and have been checked."""
    choice = await voice_choices.of(person.id)
    await choice.change(offered=True, **columns)
    return ActResult(choice, voice_in_words(choice))


async def set_language(person: Person, name: str) -> ActResult[None]:
    """With no name it is worked out."""
    choice = await voice_choices.of(person.id)
    await choice.change(language=languages.code_for(name) if name else "", language_fixed=bool(name))
    return ActResult(None, language_in_words(choice))


def quiet_hours_in_words(person: Person) -> str:
    if not person.quiet_from:
        return f"You have no quiet hours. {clock_in_words(person)}"
    return (
        f"From {person.quiet_from} to {person.quiet_until} only what is urgent makes a sound. {clock_in_words(person)}"
    )


def clock_in_words(person: Person) -> str:
    zone = person.zone or "the time zone of the machine"
    return f"Your clock shows {quiet_hours.local(person, now()):%H:%M} ({zone})."


def voice_in_words(choice: VoiceChoice) -> str:
    if choice.mode == "off":
        return "I answer in text only."
    when = "always answer aloud" if choice.mode == "always" else "answer aloud when you speak to me"
    name = f" {choice.voice.name}" if choice.voice.name else ""
    if choice.on_device:
        return f"I {when}, with the on-device voice{name}. Nothing leaves this machine for that."
    return f"I {when}, with the online voice{name}. The text of each reply goes to Microsoft for that."


def language_in_words(choice: VoiceChoice) -> str:
    if choice.language_fixed:
        return f"I take all your notes to be in “{choice.language}”."
    usual = f", and take short ones to be in “{choice.language}”" if choice.language else ""
    return f"I work out the language of your notes{usual}."


def _digest_in_words(person: Person) -> str:
    if not person.digest_at:
        return "No daily digest."
    return f"Your digest comes at {person.digest_at}, on days with something to tell."


def _time_or_none(text: str) -> str:
    return quiet_hours.read_time(text) if text.strip() else ""
