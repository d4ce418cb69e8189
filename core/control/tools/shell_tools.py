"""The shell tool, and how every engine's commands are run."""

import re
from dataclasses import replace

from core.base.engines.common.protocol import Park, ToolCall, ToolResult
from core.base.sandbox.runner import Command, Outcome
from core.control.tools import repo_hook_runs
from core.control.tools.tool import ToolUse, TurnContext
from core.team.agents import permission_modes
from core.team.permissions import host_asks, rights
from core.work.checkouts import checkout_env, checkout_hosts, review_checkouts
from core.work.checkouts.checkouts import Checkout

LONGEST_OUTPUT = 16_000


async def run_command(use: ToolUse, command: str) -> str:
    """Run a shell command in your working folder. Each call is a new shell with no terminal, and whatever it leaves
    running in the background is ended when it returns."""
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
    outcome = await execute(context, command, seconds)
    return await use.keep(f"The command {outcome.describe(seconds, LONGEST_OUTPUT)}")


async def execute(context: TurnContext, command: str, seconds: float) -> Outcome:
    """Run what has been permitted. A person is asked about the hosts that it was refused, and its output says so."""
    agent, source = context.lease.agent, context.source
    runner = (await permission_modes.machine_for(context.machine, agent)).runner
    allowed = await checkout_hosts.for_agent(context.machine.settings.home, agent, source)
    if context.kind == "reviewer" and source:
        set_up = await review_checkouts.set_up_once(Checkout(context.machine, source, context.views))
        if not set_up.ok:
            note = f"[From pocketcrew] Your command was not run, since the set-up, `{source.setup}`, failed first."
            return replace(set_up, output=f"{set_up.output.rstrip()}\n\n{note}")
    if objection := await repo_hook_runs.around_command(context, "PreToolUse", command):
        return Outcome(repo_hook_runs.OBJECTS, objection)
    asked = Command(command, context.views, hosts=allowed, seconds=seconds)
    outcome = await runner.run(checkout_env.around(context.machine.settings.home, source, asked) if source else asked)
    if objection := await repo_hook_runs.around_command(context, "PostToolUse", command):
        outcome = replace(outcome, output=f"{outcome.output.rstrip()}\n\n{objection}")
    if not outcome.refused:
        return outcome
    note = await host_asks.ask_about(context.lease, source, allowed, outcome.refused, command)
    return replace(outcome, output=f"{outcome.output.rstrip()}\n\n[From pocketcrew] {note}")


def has_failed(call: ToolCall, result: ToolResult) -> bool:
    """A command that fails is no fault of the call, and is one to the loop breaker."""
    return call.name == run_command.__name__ and not re.match(r"The command exited with code 0\b", result.text)
