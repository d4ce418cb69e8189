"""A builder's runs of the Forge: the local attempt, the one escalation, and the block if that fails too."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from difflib import unified_diff

from core.base.edits.documents import Document
from core.base.engines.common.protocol import EngineFailure, Usage
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Command
from core.base.sandbox.views import Views
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_length import clip, one_line
from core.control.actions.lifecycle import rework, stuck_issues
from core.team.limits import gate, usage
from core.team.permissions import rights
from core.team.permissions.rights import as_agent
from core.team.turns.leases import Lease
from core.team.workspace.sources import Source
from core.work.checkouts import ignored_files
from core.work.forge import local_model, pipeline, runs, savings
from core.work.forge.local_model import LocalModel, TooLong
from core.work.forge.pipeline import Attempt
from core.work.forge.plans import Plan
from core.work.forge.runs import ForgeRun
from core.work.issues import record
from core.work.issues.issues import Issue

LONGEST_DIFF, LONGEST_REPORT = 8000, 4000
TAKE_OVER = (
    "Nothing was changed. Write the edits yourself, and give them to forge_take_over. You have one try: if they fail "
    "too, the issue is blocked. So copy each SEARCH exactly from the file."
)


@dataclass(frozen=True)
class Bench:
    """Where a run takes place. `begin` and `keep` are those of the tool's call."""

    machine: Machine
    lease: Lease
    source: Source
    views: Views
    begin: Callable[[], Awaitable[None]]
    keep: Callable[[str], Awaitable[str]]

    async def check(self) -> str:
        if not self.source.check:
            return ""
        seconds = self.machine.settings.check_seconds
        outcome = await self.machine.runner.run(Command(self.source.check, self.views, seconds=seconds))
        return "" if outcome.ok else f"`{self.source.check}` {outcome.describe(seconds, LONGEST_REPORT)}"

    async def may_check(self) -> bool:
        return not self.source.check or await rights.for_source_commands(
            self.machine, self.source, self.lease.agent.thread
        )


async def run(bench: Bench, local: LocalModel, plan: Plan) -> str:
    lease, began, model = bench.lease, time.monotonic(), local_model.name_in(local.settings)
    issue = await _issue_in_hand(lease)
    if (
        (earlier := await runs.latest_on(issue.id))
        and earlier.outcome == "escalating"
        and earlier.created > lease.turn.created
    ):
        raise Refusal("The local model has had its try. Give your own edits to forge_take_over.")
    skipped, attempt, used = await runs.reason_to_skip(issue.workspace, model, plan), Attempt(), Usage(model, 0, 0)
    if not skipped and not await bench.may_check():
        skipped = "the checks cannot run until a person allows them"
    if not skipped:
        try:
            attempt, used = await _try_locally(bench, local, plan)
        except TooLong:
            skipped = "its files do not fit in the local model's window"
        except (gate.Held, gate.OverLimit):  # the turn itself meets the gate next, and ends there
            raise Refusal("Not run: work is held by a pause or a limit. Call forge again when you go on.") from None
        except EngineFailure as failure:
            attempt = Attempt("server", str(failure))
    if skipped:
        outcome, result = "direct", f"Make this change yourself, with your own tools: {skipped}."
    elif attempt.failed_at:
        outcome, result = "escalating", f"The local model failed. {clip(attempt.reason, LONGEST_REPORT)}\n\n{TAKE_OVER}"
    else:
        outcome = "local"
        result = f"The local model made the change, and {_passed(bench)}. Read it, and mend what is not as you meant."
        result += f"{await _warnings(bench, attempt)}\n\n{await asyncio.to_thread(_diff, attempt)}"
    written = "".join(target.path + target.intent for target in plan.targets)
    estimate = await savings.estimate(lease.agent.id, written, result, used.output_tokens if outcome == "local" else 0)
    async with as_agent(lease, "builder"):
        await ForgeRun.add(
            workspace=issue.workspace,
            issue=issue.id,
            agent=lease.agent.id,
            model=model,
            kind=plan.kind,
            size=plan.size,
            outcome=outcome,
            failed_at=attempt.failed_at,
            **{"input_tokens": used.input_tokens, "output_tokens": used.output_tokens, **estimate},
            seconds=time.monotonic() - began,
        )
        if outcome == "local":
            await record.add(issue, f"{model} wrote the edits of {', '.join(each.path for each in plan.targets)}.")
        return await bench.keep(well_formed(result))


async def take_over(bench: Bench, blocks: str) -> str:
    lease, began = bench.lease, time.monotonic()
    issue = await _issue_in_hand(lease)
    if not (earlier := await runs.latest_on(issue.id)) or earlier.outcome != "escalating":
        raise Refusal("No run of the Forge waits for you to take over. Use your own tools.")
    if not await bench.may_check():
        raise Refusal("The checks cannot run until a person allows them. Use your own tools.")
    await bench.begin()
    attempt = await pipeline.attempt(bench.views.cwd, blocks, bench.check)
    warnings = await _warnings(bench, attempt)
    async with as_agent(lease, "builder"):
        seconds = earlier.seconds + time.monotonic() - began
        await earlier.change(outcome="failed" if attempt.failed_at else "escalated", seconds=seconds)
        if not attempt.failed_at:
            return await bench.keep(f"Your edits are made, and {_passed(bench)}.{warnings}")
        detail = well_formed(clip(attempt.reason, LONGEST_REPORT))
        cause = one_line(detail.partition("\n")[0].rstrip(":."), 300)
        reason = f"The local model's edits failed, and then {lease.agent.name}'s did: {cause}."
        await stuck_issues.get_stuck(await _issue_in_hand(lease), reason, detail)
        return await bench.keep(f"{detail}\n\nNothing was changed, and #{issue.number} is blocked. End your turn.")


async def _issue_in_hand(lease: Lease) -> Issue:
    async with as_agent(lease, "builder"):
        issue = await Issue.get(lease.agent.issue)
        if issue.step == "preparing":
            raise Refusal(rework.CLONE_IS_MOVING)
        if issue.status == "blocked" or not issue.is_worked_on_by(lease.agent.id):
            raise Refusal(f"#{issue.number} is not yours to build now. End your turn.")
        return issue


async def _try_locally(bench: Bench, local: LocalModel, plan: Plan) -> tuple[Attempt, Usage]:
    lease, most = bench.lease, bench.machine.settings.requests_per_turn
    await gate.look(lease, most)  # before a server is started for nothing
    reply = await local.write(plan, lambda: gate.pass_request(lease, most))
    async with lease.writing():
        await usage.record(lease, savings.ENGINE, reply.usage)
    if reply.cut == "refusal":
        return Attempt("model", "It refused, or a content filter stopped it."), reply.usage
    if reply.cut:
        return Attempt("model", "Its answer was cut off, at the limit of its length or time."), reply.usage
    await bench.begin()
    return await pipeline.attempt(bench.views.cwd, reply.text, bench.check, plan), reply.usage


async def _warnings(bench: Bench, attempt: Attempt) -> str:
    written = (bench.views.cwd / change.path for change in attempt.changes)
    found = [await ignored_files.warning_about(bench.machine, bench.views, path) for path in written]
    return "".join(f" {warning}" for warning in found if warning)


def _passed(bench: Bench) -> str:
    return "the checks passed" if bench.source.check else "no syntax error was found (there are no checks)"


def _diff(attempt: Attempt) -> str:
    lines: list[str] = []
    for change in attempt.changes:
        before, after = (Document.of(each).lines for each in (change.before or b"", change.after))
        lines += unified_diff(before, after, change.path, change.path, n=2, lineterm="")
    return clip("\n".join(lines), LONGEST_DIFF)
