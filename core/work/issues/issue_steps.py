"""The life of an issue: the steps that it can be at, and the table of the moves that are allowed between them.

`issue_moves.set_step` checks every move against the table, and `core/control/steps/pipeline.py` shows what is done at
each step. A new step needs its rows here, and a migration for the constraint `known_step`.
"""

from dataclasses import dataclass
from typing import Final, Literal, get_args

Step = Literal[
    "preparing",
    "building",
    "checking",
    "reviewing",
    "approval",
    "merging",
    "publishing",
    "published",
    "researching",
    "taken",
    "receiving",
    "tidying",
    "",
]
STEPS: tuple[Step, ...] = get_args(Step)

NO_STEP: Final = ""
"""The issue has not started, is with a manager, or is closed and tidied. Its status says which."""

STATUS_AT: dict[Step, str] = {
    "preparing": "in_progress",
    "building": "in_progress",
    "checking": "in_progress",
    "reviewing": "in_review",
    "approval": "in_review",
    "merging": "in_review",
    "publishing": "in_review",
    "published": "in_review",
    "researching": "in_progress",
    "taken": "in_progress",
    "receiving": "in_progress",
}
"""The status of an open issue at each step, unless it is stuck there: then it is "blocked"."""

ASSIGNEES_STEPS: tuple[Step, ...] = ("preparing", "building", "researching")
"""Nothing has been handed in at these, so they begin again when the assignee changes."""
APPROVED_STEPS: tuple[Step, ...] = ("approval", "merging", "publishing", "published")
"""A reviewer has said yes."""
SUBMITTED_STEPS: tuple[Step, ...] = ("checking", "reviewing", *APPROVED_STEPS)


@dataclass(frozen=True)
class Move:
    sources: tuple[Step, ...]
    target: Step
    why: str
    needs_a_card: bool = False
    """It passes by the checks and the review, so it is only for a commit that has been on a merge card before."""


MOVES = (
    # From the start to the merge.
    Move((NO_STEP,), "preparing", "A builder starts, and needs a clone."),
    Move((NO_STEP,), "building", "A builder starts in the clone that an earlier one left."),
    Move(("preparing",), "building", "The clone is ready."),
    Move(("building",), "checking", "The builder submits its work."),
    Move(("checking",), "reviewing", "The checks have passed."),
    Move(("reviewing",), "approval", "The reviewer approves."),
    Move(("approval",), "merging", "A person approves the merge, or the source's policy needs no card."),
    Move(("merging",), "tidying", "The change has landed on the target branch."),
    Move(("tidying",), NO_STEP, "Its checkouts are removed, a person is told why they are kept, or it is reopened."),
    # By way of a pull request.
    Move(("approval",), "publishing", "A person allows the push, or allowed an earlier one."),
    Move(("publishing",), "published", "The work is pushed to its pull request."),
    Move(("building",), "published", "The builder answers the pull request's reviewers without changing anything."),
    Move(("publishing", "published"), "tidying", "The pull request has been merged."),
    # Back to an earlier step.
    Move(("checking",), "building", "The checks have failed, or the tests prove too little."),
    Move(("reviewing",), "building", "The reviewer asks for changes."),
    Move(("approval", "published"), "building", "A person asks for changes, on the merge card."),
    Move(("building",), "approval", "The builder answers that request, and changes nothing.", needs_a_card=True),
    Move(("building",), "preparing", "Its last blocker has closed, so the clone moves onto the latest work."),
    Move(("checking",), "preparing", "The checks failed on a broken base, which has been mended since."),
    Move(("merging",), "preparing", "It conflicts with the latest target branch, or the checks fail there."),
    Move(("publishing",), "preparing", "It conflicts with what others have pushed."),
    Move(("published",), "preparing", "The pull request has new reviews, failed checks or a conflict."),
    Move(("reviewing", *APPROVED_STEPS), "checking", "The builder submits newer work."),
    Move(("reviewing",), "checking", "Its reviewer has left, or is replaced."),
    Move(("merging",), "approval", "It needs a new card, after a follow-up, a new policy or checks that failed once."),
    Move(("preparing", "building"), NO_STEP, "Its builder has left, so it waits for the next to start."),
    Move(APPROVED_STEPS, NO_STEP, "Its builder has left, and the clone has changes that were not submitted."),
    # Research.
    Move((NO_STEP,), "researching", "A scout starts."),
    Move(("researching",), NO_STEP, "The scout has reported, or has left."),
    # Work that a person does by hand.
    Move((NO_STEP, "preparing", "building", *SUBMITTED_STEPS, "receiving"), "taken", "A person takes it over."),
    Move(("taken",), "receiving", "The person hands it back."),
    Move(("taken",), "published", "The person hands a pull request back unchanged."),
    Move((NO_STEP,), "receiving", "It is filed for a branch of the person's, or to undo a merge."),
    Move(("receiving",), "checking", "The person's work is in the clone, and is finished."),
    Move(("receiving",), "building", "The person's work is in the clone, and a builder is to go on with it."),
    # Cancelling.
    Move((NO_STEP, *STATUS_AT), "tidying", "It is cancelled, and may have checkouts to remove."),
    Move(("researching", "taken"), NO_STEP, "It is cancelled before anything was built."),
)


def is_allowed(source: Step, target: Step, *, had_a_card: bool = False) -> bool:
    """An issue may always be put at the step that it is at, as when a person has a stuck one tried again."""
    moves = (move for move in MOVES if had_a_card or not move.needs_a_card)
    return source == target or any(source in move.sources and move.target == target for move in moves)
