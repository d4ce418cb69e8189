"""The shell tool, and how every engine's commands are run."""

import re
from collections.abc import Mapping
from dataclasses import replace

from core.base.engines.common import activity
from core.base.engines.common.protocol import Park, ToolCall, ToolResult
from core.base.sandbox.command_group import Background
from core.base.sandbox.hosts import Obstacle
from core.base.sandbox.runner import Command, Outcome
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.tools import repo_hook_runs
from core.control.tools.arguments import Number
from core.control.tools.tool import ToolUse, TurnContext
from core.team.agents import permission_modes
from core.team.permissions import host_asks, rights
from core.team.turns import leases
from core.work.checkouts import checkout_env, checkout_hosts, review_checkouts
from core.work.checkouts.checkouts import Checkout

LONGEST_OUTPUT = 16_000
STARTING_SECONDS, WAITING_SECONDS = 5, 10
_HOW_TO_GO_ON = "It ends with your turn, and sends no notice. Read or stop it with background_output, not kill."
_ENDS_IN_BACKGROUND = re.compile(r"(?<![&\\])&\s*\Z")


async def run_command(use: ToolUse, command: str, background: bool = False) -> str:
    """Run a command in a new shell in your working folder, with no terminal. What it starts ends with it. With
    `background` it runs on, and later commands reach its ports. That and /tmp last until your turn ends."""
    context, machine = use.context, await permission_modes.machine_for(use.context.machine, use.context.lease.agent)
    # One transaction: a grant that is used up always has a call to show for it.
    async with context.lease.writing():
        verdict = await rights.for_command(machine, context.lease, command)
        if verdict and verdict.answer == "deny":
            return await use.keep(f"The command was not run. {verdict.reason}")
        if verdict:
            await use.begin()
    if verdict is None:
        raise Park  # outside the transaction, which has stored the ask
    seconds = context.machine.settings.command_seconds
    outcome = await execute(context, command, seconds, background=background)
    if isinstance(outcome, str):
        return await use.keep(outcome)
    return await use.keep(f"The command {outcome.describe(seconds, LONGEST_OUTPUT)}")


async def background_output(use: ToolUse, number: Number, stop: bool = False) -> str:
    """A background command's new output. `stop` ends it."""
    started = use.context.commands.background
    if number not in started:
        known = f"This turn has {', '.join(map(str, started))}" if started else "Each ends with the turn that starts it"
        raise Refusal(f"There is no background command {number}. {known}.")
    if stop:
        await started[number].stop()
    return await _news_of(use.context, started[number], patience=WAITING_SECONDS)


async def execute(context: TurnContext, command: str, seconds: float, *, background: bool = False) -> Outcome | str:
    """Run what has been permitted. A person is asked about the hosts that it was refused, and its output says so.

    Of one that runs on in the background, as one that ends in `&` is meant to, there are only words.
    """
    agent, source = context.lease.agent, context.source
    runner = (await permission_modes.machine_for(context.machine, agent)).runner
    allowed = await checkout_hosts.for_agent(context.machine.settings.home, agent, source)
    if context.kind == "reviewer" and source and context.issue:
        set_up = await review_checkouts.set_up_once(
            Checkout(context.machine, source, context.views), context.issue.commit
        )
        if not set_up.ok:
            note = f"[From pocketcrew] Your command was not run, since the set-up, `{source.setup}`, failed first."
            return replace(set_up, output=f"{set_up.output.rstrip()}\n\n{note}")
    if objection := await repo_hook_runs.around_command(context, "PreToolUse", command):
        return Outcome(repo_hook_runs.OBJECTS, objection)
    asked = Command(command, context.views, hosts=allowed, seconds=seconds)
    asked = checkout_env.around(context.machine.settings.home, source, asked) if source else asked
    if background or _ENDS_IN_BACKGROUND.search(command):
        started = context.commands.start(runner, asked)
        await started.settle(STARTING_SECONDS)
        if not started.ended.done():
            news = await _news_of(context, started)
            objection = await repo_hook_runs.around_command(context, "PostToolUse", command)
            return "\n\n".join(filter(None, [news, _HOW_TO_GO_ON, objection]))
        outcome = context.commands.background.pop(started.number).ended.result()
    else:
        await leases.note_activity(context.lease, activity.of_command(command))
        outcome = await context.commands.run(runner, asked)
        await leases.note_activity(context.lease, "")
    if objection := await repo_hook_runs.around_command(context, "PostToolUse", command):
        outcome = replace(outcome, output=f"{outcome.output.rstrip()}\n\n{objection}")
    return replace(outcome, output=await _with_refused(context, command, outcome.output, outcome.refused))


def has_failed(call: ToolCall, result: ToolResult) -> bool:
    """A command that fails is no fault of the call, and is one to the loop breaker."""
    is_well = re.match(r"The command exited with code 0\b|Background command", result.text)
    return call.name == run_command.__name__ and not is_well


async def _news_of(context: TurnContext, started: Background, patience: float = 0) -> str:
    """`patience` is how long to wait for some output, which spares a model the request to ask again."""
    output = await started.new_output(patience)
    if not started.ended.done():
        ports = ", ".join(map(str, started.ports()))
        state = f"is running, and listens on localhost at {ports}" if ports else "is running"
    elif started.ended.cancelled():
        state = "was stopped"
    else:
        state = f"exited with code {started.ended.result().code}"
    output = await _with_refused(context, started.script, clip(output.strip(), LONGEST_OUTPUT), started.newly_refused())
    return f"Background command {started.number} {state}" + (f":\n{output}" if output else ", with no new output.")


async def _with_refused(context: TurnContext, command: str, output: str, refused: Mapping[str, Obstacle]) -> str:
    if not refused:
        return output
    allowed = await checkout_hosts.for_agent(context.machine.settings.home, context.lease.agent, context.source)
    note = await host_asks.ask_about(context.lease, context.source, allowed, refused, command)
    return f"{output.rstrip()}\n\n[From pocketcrew] {note}"
