"""A person's answer on the card of a target branch that fails by itself: try again, or have the builders mend it."""

from core.control.actions.lifecycle import dispatch
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.team.messages.asks import Ask
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.work.delivery import base_waits
from core.work.issues import record


async def decided(ask: Ask, person: Person) -> None:
    source = await Source.get(int(ask.subject))
    for issue in await base_waits.waiting_on(source):
        await issue.change(broken_base="", mends_base=not ask.is_yes)
        if not ask.is_yes:
            news = f"{source.destination} fails without this change too, and {person.name} wants it mended here."
            await record.add(issue, news)
            if issue.has_builder:
                await mail.send(await Agent.get(issue.builder), "note", news, wakes=False, issue=issue.id)
    await dispatch.nudge_source(source)
