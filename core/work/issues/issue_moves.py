"""Moves an issue from step to step, as the table in `issue_steps.py` allows."""

import logging
from typing import Literal, cast

from core.base.jobs.queue import enqueue
from core.base.store.database import fetch
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.knowledge.memory import issue_memories
from core.knowledge.memory.issue_memories import Closed
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.work.issues import issue_steps, issues
from core.work.issues.issue_steps import NO_STEP, STATUS_AT, SUBMITTED_STEPS, Step
from core.work.issues.issues import Issue

log = logging.getLogger(__name__)

STEP_JOB = "step"
STORED = """
    SELECT step, EXISTS (SELECT FROM ask WHERE ask.issue = issue.id AND kind = 'merge' AND subject = issue.commit)
    FROM issue WHERE id = $1"""


class IllegalMove(Refusal):
    """A fault in our code. It is a refusal, so that the act is rolled back and whoever asked for it is told."""


async def set_step(issue: Issue, step: Step) -> None:
    """The only writer of an issue's step. The move is checked from the stored step, since `issue` may be stale."""
    [(stored, had_a_card)] = await fetch(STORED, issue.id)
    if not issue_steps.is_allowed(stored, step, had_a_card=had_a_card):
        problem = f"#{issue.number} cannot go from {stored or 'no step'} to {step or 'no step'}"
        log.error("%s.", problem, stack_info=True)
        raise IllegalMove(f"{problem}, so nothing was done. That is a fault in pocketcrew: its log has the details.")
    await fetch("UPDATE issue SET step = $2 WHERE id = $1", issue.id, step)
    issue.step = step


async def move(issue: Issue, step: Step, **values: object) -> None:
    """Put an open issue at `step`, and have that step's job look at it."""
    await set_step(issue, step)
    if step not in SUBMITTED_STEPS:
        values["follow_up"] = ""
    await issue.change(status=STATUS_AT[step], reason="", reminded=False, **values)
    if step in ("checking", "published") and issue.has_builder:
        await _note_unread_mail(issue)
    await enqueue(STEP_JOB, issue.id)
    await issues.announce(issue)


async def resume(issue: Issue, **values: object) -> None:
    """Have it go on from the step that it is at."""
    await move(issue, cast(Step, issue.step), **values)


async def close(issue: Issue, status: Literal["done", "cancelled"], *, reason: str = "", **values: object) -> None:
    may_have_checkouts = issue.is_built_on or issue.step == "receiving"
    await set_step(issue, "tidying" if may_have_checkouts else NO_STEP)
    await issue.change(status=status, closed=now(), flag="", reason=reason, **values)
    news = f"{issue.label}: {issues.progress(issue)}.", issue.reason or issue.summary
    await issue_memories.write_back(Closed(issue.workspace, issue.id, issue.number, issue.source, issue.landed, *news))
    await enqueue(STEP_JOB, issue.id)
    await issues.announce(issue)


async def shelve(issue: Issue, status: str = "todo", *, reason: str = "", **values: object) -> None:
    """Leave it open, at no step. Its clone stays, for whoever builds it next."""
    await set_step(issue, NO_STEP)
    await issue.change(status=status, closed=None, reminded=False, reason=reason, **values)
    await issues.announce(issue)


async def _note_unread_mail(issue: Issue) -> None:
    """What its builder had not read when the work was handed in is a follow-up too."""
    for unread in await mail.waiting(issue.builder):
        if unread.wakes and unread.issue == issue.id:
            await mail.note_follow_up(await Agent.get(issue.builder), unread)
