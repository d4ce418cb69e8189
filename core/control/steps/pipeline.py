"""The way of a change, from the builder's clone to its merge. `HANDLERS` has the steps in their order.

A handler is safe to repeat, and its result counts only if the issue has not moved on (`stale_guard.py`). A change that
fails at any step goes back through `actions/lifecycle/rework.py`. `core/work/issues/issue_steps.py` lists every move.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from core.base.code_hosts.rest_client import Away
from core.base.sandbox.machine import Machine
from core.base.store.database import OUTAGES
from core.base.system.logs import explain
from core.control.actions.lifecycle import stuck_issues
from core.control.steps import (
    approval_step,
    check_step,
    code_host_outages,
    follow_up_step,
    merge_queue,
    prepare_step,
    pull_request_poll,
    pull_request_push,
    takeover_receive,
    tidy_step,
)
from core.control.steps.stale_guard import MovedOn, unless_moved
from core.team.workspace.workspaces import Workspace
from core.work.checkouts.clones import Clone
from core.work.delivery import issue_price
from core.work.issues.issues import Issue

Handler = Callable[[Clone], Awaitable[float | None]]
"""Does what is due at a step. It returns the seconds after which to look again, or None to wait for a nudge."""

HANDLERS: dict[str, Handler] = {
    "preparing": prepare_step.prepare,
    # "building": a builder works, until its `submit_work` calls build_step.submit.
    "receiving": takeover_receive.receive,  # a person's own work comes in here instead
    "checking": check_step.check,
    # "reviewing": a reviewer reads, until its `submit_review` calls review_step.give_verdict.
    "approval": approval_step.seek_approval,  # actions/delivery/merge_answer.py takes the answer to its card
    # Then either a merge,
    "merging": merge_queue.nudge,
    # or a pull request.
    "publishing": pull_request_push.publish,
    "published": pull_request_poll.look,
    # Both end in merge_finish.finish, which closes the issue.
    "tidying": tidy_step.tidy,
}


async def advance(machine: Machine, issue_id: int) -> float | None:
    """Run the handler of the issue's step. Returns when to look again."""
    issue = await Issue.get(issue_id)
    handler = follow_up_step.follow if issue.waits_for_follow_up else HANDLERS.get(issue.step)
    if issue.status == "blocked":
        handler = pull_request_push.while_stuck if issue.step in ("publishing", "published") else None
    if handler is None or (await Workspace.get(issue.workspace)).paused:
        return None
    try:
        seconds = await _timed(handler, await Clone.of(machine, issue))
    except MovedOn:
        return None
    except OUTAGES:
        raise
    except Away as away:
        await code_host_outages.note(issue.workspace, f"#{issue.number}", away, away.seconds)
        return away.seconds
    except Exception as error:
        await _give_up(machine, issue, error)
        return None
    code_host_outages.end(issue.workspace, f"#{issue.number}")
    return seconds


async def _timed(handler: Handler, clone: Clone) -> float | None:
    clock = asyncio.get_running_loop()
    step, began = clone.issue.step, clock.time()
    seconds = await handler(clone)
    if step in issue_price.STEPS_OF_CODE:
        await issue_price.add_step_time(clone.issue, clock.time() - began)
    return seconds


async def _give_up(machine: Machine, seen: Issue, error: Exception) -> None:
    with suppress(MovedOn):
        async with unless_moved(seen) as issue:
            if issue.is_closed:
                await tidy_step.leave_untidied(machine, issue, explain(error))
            else:
                await stuck_issues.get_stuck(issue, explain(error))
