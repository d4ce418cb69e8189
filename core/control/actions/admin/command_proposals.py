"""A set-up and a check that an agent has seen pass, and an owner's answer to them."""

import json

from core.base.store.slow_parts import outside
from core.base.system.text_length import counted, one_line
from core.control.actions.admin import source_acts
from core.control.actions.lifecycle import base_retries
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.work.delivery import base_waits
from core.work.proof.checks import Result

OPTIONS = (Option("use", "Use them", "Taken into use"), Option("no", "No", "Turned down"))


async def propose(tried: Source, thread: int, tip: str, result: Result, reason: str) -> None:
    """`tried` has the commands, and `result` is what they gave on a clean checkout of `tip`."""
    passed = len(result.run.passed)
    count = f"with {counted(passed, 'test')}" if passed else "by its exit code. No test could be told apart"
    text = (
        f"✅ They passed on a clean checkout of {tried.destination} ({tip[:7]}), {count}.\n"
        f"Agent: {one_line(reason, 400)}"
    )
    commands = f"# set-up\n{tried.setup or '(none)'}\n# check\n{tried.check}"
    subject = f"{tried.id}\n{json.dumps([tried.setup, tried.check])}"
    await asks.withdraw(
        [ask for ask in await base_waits.proposals_for(tried) if ask.subject != subject], "there are newer."
    )
    card = Card(f"Use these commands for {tried.name}?", OPTIONS, text, code=commands)
    await asks.raise_ask(tried.workspace, thread, "new_commands", card, subject=subject)


async def decided(ask: Ask, person: Person) -> None:
    source_id, _, commands = ask.subject.partition("\n")
    source, (setup, check) = await Source.get(int(source_id)), json.loads(commands)
    if not ask.is_yes:
        await base_retries.try_again(source)
        return
    survey = await outside(source_acts.take_survey, source)
    # A check that stays detected keeps its lint and type check beside it.
    new_check = None if check == source.check else check
    await source_acts.configure_source(person, source, survey=survey, setup=setup, check=new_check)
    if await base_waits.waiting_on(source):  # they were the same commands, and passed this time
        await base_retries.try_again(source)
