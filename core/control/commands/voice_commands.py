"""`/voice`: whether replies are spoken, by which voice, and which language a person speaks."""

from core.base.speech import on_device
from core.base.speech.speaker import ONLINE_VOICES, valid_name
from core.base.system.refusal import Refusal
from core.control.actions.admin import preference_acts
from core.control.commands.command_call import Call, Reply
from core.team.workspace import voice_choices
from core.team.workspace.people import Person
from core.team.workspace.voice_choices import VoiceChoice

MODES = {"off": "off", "on": "spoken", "spoken": "spoken", "always": "always"}
PLACES = {"online": False, "device": True, "on-device": True, "local": True}
TURN_ON = (("Online voice", "/voice spoken online"), ("On-device voice", "/voice spoken device"))
TWO_VOICES = (
    "The online voice sounds best, but sends the text of each reply to Microsoft, an outside service. "
    "With the on-device voice nothing leaves this machine."
)
OFFER = Reply(
    f"I can answer aloud too. {TWO_VOICES} It is off until you choose, here or with /voice.", True, choices=TURN_ON
)
SAMPLE = "This is how I sound."


async def voice(call: Call) -> Reply:
    """Any of a mode, a place and a voice's name; or `language` and a language."""
    choice, words = await voice_choices.of(call.person.id), call.rest.split()
    if words[:1] and words[0].lower() in ("language", "lang"):
        return Reply(await _set_language(call.person, " ".join(words[1:])))
    if not words:
        return Reply("\n\n".join([preference_acts.voice_in_words(choice), _usage(choice)]), choices=_next_steps(choice))
    changed = await preference_acts.set_voice(call.person, **_wishes(choice, words))
    choice = changed.facts
    if choice.on_device and choice.mode != "off":
        on_device.command(call.settings)
    return Reply(changed.sentence, choices=() if words[0].lower() in MODES else _next_steps(choice), aloud=SAMPLE)


async def suggestions(person: Person, workspace_id: int) -> list[str]:
    return ["off", "spoken", "always", "online", "device", *ONLINE_VOICES, "language auto"]


def _wishes(choice: VoiceChoice, words: list[str]) -> dict[str, object]:
    """Only a mode turns speech on, and only `online` leaves the device, so no text is sent out by accident."""
    mode = next((MODES[word] for word in map(str.lower, words) if word in MODES), choice.mode)
    local = next((PLACES[word] for word in map(str.lower, words) if word in PLACES), choice.on_device)
    wishes: dict[str, object] = {"mode": mode, "on_device": local}
    if name := " ".join(word for word in words if word.lower() not in MODES | PLACES):
        chosen = "" if name.lower() == "default" else valid_name(name, is_online=not local)
        wishes["device_name" if local else "online_name"] = chosen
    return wishes


async def _set_language(person: Person, name: str) -> str:
    if not name:
        raise Refusal("Name it, like /voice language de. With /voice language auto I work it out myself.")
    return (await preference_acts.set_language(person, "" if name.lower() == "auto" else name)).sentence


def _usage(choice: VoiceChoice) -> str:
    names = "the name of a voice on this machine" if choice.on_device else ", ".join(ONLINE_VOICES)
    voices_told = f"{TWO_VOICES} " if choice.mode == "off" or choice.on_device else ""
    language = preference_acts.language_in_words(choice)
    return (
        f"{voices_told}{language}\n\nAfter /voice you can write:\n• off, spoken (when you speak) or always\n"
        f"• online or device\n• {names}\n• language and a code such as de, or auto"
    )


def _next_steps(choice: VoiceChoice) -> tuple[tuple[str, str], ...]:
    if choice.mode == "off":
        return TURN_ON
    other = ("Always", "/voice always") if choice.mode == "spoken" else ("When I speak", "/voice spoken")
    return ("Text only", "/voice off"), other
