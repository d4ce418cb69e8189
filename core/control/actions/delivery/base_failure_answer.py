"""A person's answer on the card of commands that fail with no change: try again, or have them or the code mended."""

from core.control.actions.lifecycle import base_retries, dispatch
from core.control.actions.messages import person_messages
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.team.messages.asks import Ask
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.threads import Thread
from core.work.delivery import base_cards, base_waits
from core.work.issues import record

TO_MEND_COMMANDS = """The commands that were detected for the source {source.name} fail on its untouched branch.

Set-up: {source.setup}
Check: {source.check}
The end of the output:
{output}

Find a set-up and a check that pass. Read its CI, its contributing guide, its README and its manifests, and try \
commands with try_commands. The check must run the project's real tests: do not make it pass by leaving them out, \
apart from those that need the network or a service. If the code itself is broken, or this machine lacks a program, \
propose nothing, and say what the person has to do."""


async def decided(ask: Ask, person: Person) -> None:
    source, thread = await Source.get(int(ask.subject)), await Thread.get(ask.thread)
    if ask.is_yes:
        await base_retries.try_again(source)
    elif ask.choice == base_cards.MEND_COMMANDS.key:
        task = TO_MEND_COMMANDS.format(source=source, output=ask.card.code)
        if refused := await base_waits.proposals_turned_down(source):
            task += "\n\nAn owner has turned these down, so do not propose them again:\n\n" + "\n\n".join(refused)
        await person_messages.send_scout(person, thread, task, ask=ask.id)
    else:
        await _have_the_code_mended(source, person, thread)


async def _have_the_code_mended(source: Source, person: Person, thread: Thread) -> None:
    waiting = await base_waits.waiting_on(source)
    for issue in waiting:
        await issue.change(broken_base="", mends_base=True)
        news = f"{source.destination} fails without this change too, and {person.name} wants it mended here."
        await record.add(issue, news)
        if issue.has_builder:
            await mail.send(await Agent.get(issue.builder), "note", news, wakes=False, issue=issue.id)
    if not waiting:
        wish = f"The checks of {source.name} fail on {source.destination}. Have its code mended, so that they pass."
        await person_messages.say(person, thread, wish)
    await dispatch.nudge_source(source)
