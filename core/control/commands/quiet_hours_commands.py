"""/quiet."""

import re

from core.base.system.refusal import Refusal
from core.control.actions.admin import preference_acts
from core.control.commands.command_call import Call
from core.team.workspace import quiet_hours

_SPAN = re.compile(r"(.+?)\s*(?:-|–|—|\bto\b)+\s*([0-9][0-9:.h]*(?:\s*[ap]m\b)?)\s*(.*)", re.IGNORECASE)


async def quiet(call: Call) -> str:
    """`/quiet 22:00-08:00 Europe/Oslo`, either half of that, or `/quiet off`."""
    person = call.person
    if call.rest.lower() == "off":
        await person.change(quiet_from="", quiet_until="")
    elif span := call.rest[:1].isdigit() and _SPAN.fullmatch(call.rest):
        zone = quiet_hours.read_zone(span[3]) if span[3] else person.zone
        await person.change(
            quiet_from=quiet_hours.read_time(span[1]), quiet_until=quiet_hours.read_time(span[2]), zone=zone
        )
    elif call.rest[:1].isdigit():
        raise Refusal("Give both ends, like /quiet 22:00-08:00 Europe/Oslo.")
    elif call.rest:
        await person.change(zone=quiet_hours.read_zone(call.rest))
    clock = preference_acts.clock_in_words(person)
    if not person.quiet_from:
        return f"You have no quiet hours. Set them like /quiet 22:00-08:00 Europe/Oslo. {clock}"
    return f"From {person.quiet_from} to {person.quiet_until} only what is urgent makes a sound. {clock}"
