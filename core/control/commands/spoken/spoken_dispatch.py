"""Carries out a spoken command as the typed one, with the same rights. It decides no ask."""

import dataclasses

from core.control.actions.messages import person_messages
from core.control.commands import command_registry, status_commands
from core.control.commands.command_call import Call, Reply
from core.control.commands.spoken.spoken_hints import TRANSCRIBED
from core.control.commands.spoken.spoken_parser import VERDICTS, Spoken
from core.team.agents import agents
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.workspace import people

TAP = "Tap your answer, or speak it as a reply to the card."
NEVER_ALOUD = ("invite", "link", "web", "sessions")
"""Their answers hold private words or a code that lets anyone in, which are not for a speech service or a bystander."""


async def obey(call: Call, spoken: Spoken, origin: str = "") -> Reply | None:
    """None for a yes or no with no card waiting, which is then a word in a conversation."""
    if spoken.name == "tell":
        text = f"({TRANSCRIBED})\n{spoken.message}"
        await person_messages.say(call.person, call.thread, text, to=spoken.argument, origin=origin)
        return Reply(f"Passed to {spoken.argument}.")
    await people.require(call.person, call.workspace, "viewer")
    if spoken.name in ("pause", "resume") and spoken.argument:  # with nobody's name, these would act on everyone
        await agents.named(call.workspace.id, spoken.argument)
    if spoken.name in ("pause", "resume"):  # "pause everything" means that in an issue's topic too
        call = dataclasses.replace(call, issue=None)
    if spoken.name not in VERDICTS:
        return await command_registry.run(spoken.name, dataclasses.replace(call, rest=spoken.argument))
    is_about_a_card = spoken.name in ("approve", "deny")
    if waiting := await asks.open_in(call.workspace.id):
        advice = "" if is_about_a_card else " If it was meant for an agent, reply to that agent's message."
        return Reply(f"Nothing is decided yet. {TAP}{advice}", cards=waiting[-status_commands.MOST_CARDS :])
    return Reply("No card is waiting for an answer.") if is_about_a_card else None


def not_understood(ask: Ask) -> Reply:
    return Reply(f"That is none of this card's answers, so nothing is decided. {TAP}", cards=[ask])


def aloud(reply: Reply) -> str:
    """What to say of a command's answer."""
    if reply.aloud or reply.diff_of or reply.is_ours or reply.choices:
        return reply.aloud
    return "\n\n".join(filter(None, [reply.text, *map(card_aloud, reply.cards)]))


def card_aloud(ask: Ask) -> str:
    """A question with its options, and of any other card the title: the rest has to be read."""
    card = ask.card
    if not card.form:
        return card.title
    options = (f"Option {number}: {label}" for number, label in enumerate(card.form.current.options, 1))
    return "\n\n".join([card.title, card.form.current.text, *options])
