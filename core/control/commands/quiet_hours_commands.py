"""/quiet."""

import re

from core.base.system.refusal import Refusal
from core.control.actions.admin import preference_acts
from core.control.commands.command_call import Call
from core.team.workspace.people import Person

_SPAN = re.compile(r"(.+?)\s*(?:-|–|—|\bto\b)+\s*([0-9][0-9:.h]*(?:\s*[ap]m\b)?)\s*(.*)", re.IGNORECASE)
EXAMPLE = "/quiet 22:00-08:00 Europe/Oslo"


async def quiet(call: Call) -> str:
    """`/quiet 22:00-08:00 Europe/Oslo`, either half of that, or `/quiet off`."""
    person = call.person
    if call.rest:
        sentence = (await preference_acts.set_quiet_hours(person, *_start_end_and_zone(person, call.rest))).sentence
    else:
        sentence = preference_acts.quiet_hours_in_words(person)
    return sentence if person.quiet_from else f"{sentence} Set them like {EXAMPLE}."


def _start_end_and_zone(person: Person, said: str) -> tuple[str, str, str]:
    """What is not said stays as it is."""
    if said.lower() == "off":
        return "", "", person.zone
    if not said[0].isdigit():
        return person.quiet_from, person.quiet_until, said
    span = _SPAN.fullmatch(said)
    if not span:
        raise Refusal(f"Give both ends, like {EXAMPLE}.")
    return span[1], span[2], span[3] or person.zone
