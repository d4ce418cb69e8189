"""Takes a change's before-and-after pictures beside its steps, so that no review, card or merge waits for them."""

import asyncio
from weakref import WeakValueDictionary

from core.base.sandbox.machine import Machine
from core.base.store.database import OUTAGES
from core.base.system.logs import explain
from core.team.messages import asks
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.checkouts.clones import Clone
from core.work.issues import page_pictures, record
from core.work.issues.issues import Issue
from core.work.issues.page_pictures import Pictures

LOOK_SECONDS = 1
BEFORE_AN_ANSWER = ("reviewing", "approval", "publishing", "published")

_at_work: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


async def take_pictures(machine: Machine, issue_id: int) -> None:
    """It gives up as soon as nobody would see them."""
    async with lock_of(issue_id):
        issue = await Issue.get(issue_id)
        if not await _are_wanted(issue):
            return
        taking = asyncio.create_task(_pictures_or_why_not(await Clone.of(machine, issue)))
        try:
            while not taking.done():
                await asyncio.wait([taking], timeout=LOOK_SECONDS)
                now = await Issue.get(issue_id)
                if (now.commit, now.pages) != (issue.commit, issue.pages) or now.step not in BEFORE_AN_ANSWER:
                    return
        finally:
            taking.cancel()
            await asyncio.wait([taking])
    await _keep(issue, taking.result())


def lock_of(issue_id: int) -> asyncio.Lock:
    """Held while the issue's pictures have a checkout among its folders."""
    return _at_work.setdefault(issue_id, asyncio.Lock())


async def _are_wanted(issue: Issue) -> bool:
    """A change that may merge with no card gets them only once it has one."""
    if not page_pictures.are_due(issue) or issue.step not in BEFORE_AN_ANSWER:
        return False
    source = await Source.get(issue.source)
    return not source.merges_unasked or bool(await asks.open_about(issue.workspace, issue.id, "merge"))


async def _pictures_or_why_not(clone: Clone) -> Pictures:
    try:
        from core.work.delivery import page_visits

        return await page_visits.take_pictures(clone)
    except OUTAGES:
        raise
    except Exception as error:
        return Pictures(clone.issue.commit, problem=explain(error))


async def _keep(seen: Issue, pictures: Pictures) -> None:
    async with changing(seen.workspace):
        issue = await Issue.get(seen.id)
        if (issue.commit, issue.pages) != (seen.commit, seen.pages):
            return
        await page_pictures.keep(issue, pictures)
        errors = [f"On {each.page}: {error}" for each in pictures.pages for error in each.errors]
        if pictures.problem:
            await record.add(issue, f"No pictures could be taken. {pictures.problem}")
        elif errors:
            await record.add(issue, "\n".join(["Console errors that the base was not seen to have:", *errors]))
