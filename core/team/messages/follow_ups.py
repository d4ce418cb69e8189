"""Follow-ups: mail that wakes a builder after it has submitted. Nothing of that work lands until it is through.

This runs in the transaction of every such mail, whoever sends it. `steps/follow_up_step.py` ends the wait.
"""

from typing import Literal

from core.base.jobs.queue import enqueue
from core.base.store.database import fetch
from core.team.agents.agents import Agent
from core.team.messages import asks
from core.team.workspace import events

FOLLOW_UP_JOB = "follow_up"
SUBMITTED_STEPS = ("checking", "reviewing", "approval", "merging", "publishing", "published")
"""As in `issue_steps.py`, which this layer cannot import. A test keeps the two equal."""

Kind = Literal["wish", "question", "reply"]
"""After a wish that changed nothing, a person decides again. Anything else leaves their yes, or `auto`, standing.

A reply to a card that waits leaves the card too, until the builder changes a file.
"""

BEGIN = """
    UPDATE issue SET follow_up = CASE
        WHEN follow_up = 'wish' OR follow_up = 'reply' AND $3 = 'question' THEN follow_up ELSE $3 END
    WHERE id = $1 AND builder = $2 AND assignee = $2 AND step = ANY($4) RETURNING thread, follow_up"""


async def begin(builder: Agent, issue_id: int, kind: Kind) -> None:
    """Does nothing unless the agent is that issue's builder, and has submitted."""
    for thread, begun in await fetch(BEGIN, issue_id, builder.id, kind, SUBMITTED_STEPS):
        if begun != "reply":
            await withdraw_card(builder, issue_id)
        await events.emit(thread, "issue", issue=issue_id)
        await enqueue(FOLLOW_UP_JOB, issue_id)


async def withdraw_card(builder: Agent, issue_id: int) -> None:
    why = f"{builder.name} is working on a follow-up. You get a new card when it is done."
    await asks.withdraw(await asks.open_about(builder.workspace, issue_id, "merge"), why)
