"""A set-up and a check that an agent has seen pass, and an owner's answer to them."""

import json

from core.base.store.slow_parts import outside
from core.base.system.text_length import counted, one_line
from core.control.actions.admin import source_acts
from core.control.actions.delivery import base_failure_answer
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.messages.mail import Mail
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.work.delivery import base_waits
from core.work.proof.checks import Result

OPTIONS = (Option("use", "Use them", "Taken into use"), Option("no", "No", "Turned down"))


async def source_to_mend(task: Mail | None) -> Source | None:
    """If that is a scout's task."""
    ask = await Ask.get(task.ask) if task and task.ask else None
    return await Source.get(int(ask.subject)) if ask and ask.kind == "base" else None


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
        await base_failure_answer.try_again(source)
        return
    survey = await outside(source_acts.take_survey, source)
    # A check that stays detected keeps its lint and type check beside it.
    new_check = None if check == source.check else check
    await source_acts.configure_source(person, source, survey=survey, setup=setup, check=new_check)


async def after_the_attempt(task: Mail) -> None:
    """If the agent has found nothing, the first card comes back, so that nothing waits unseen."""
    source = await source_to_mend(task)
    if source and not await base_waits.proposals_for(source):
        await base_failure_answer.try_again(source)
