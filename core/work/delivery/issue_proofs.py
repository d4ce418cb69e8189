"""The proof of an issue's commit, as its card, its pages and its pull request show it."""

from core.base.system.text_length import one_line
from core.work.issues.issues import Issue
from core.work.proof import proof_text
from core.work.proof.proofs import Proof

OBJECTIONS = ("weakened", "hollow")
"""What a change goes back for, once each."""
LONGEST_VERDICT = 400
NO_REASON = "The builder gave no reason."


def of(issue: Issue) -> Proof:
    """Where none is stored, all that is known is the command that has passed."""
    return Proof.load(issue.proof) if issue.proof else Proof(issue.commit, check=issue.checked_with)


def alarms(issue: Issue) -> list[str]:
    found = proof_text.alarms(of(issue))
    return [*found, issue.insisted or NO_REASON] if found else []


def findings(issue: Issue) -> list[str]:
    return list(dict.fromkeys([*proof_text.findings(of(issue)), *issue.card_lines]))


def verdict_of_reviewer(issue: Issue) -> str:
    if issue.reservation:
        return f"⚠️ Reviewer approved, with a reservation: {one_line(issue.reservation, LONGEST_VERDICT)}"
    comment = one_line(issue.review, LONGEST_VERDICT)
    return f"✅ Reviewer approved: {comment}" if comment else "✅ Reviewer approved."


def lines(issue: Issue) -> list[str]:
    """With the commit that they are about. There are none until the checks have passed."""
    if not (issue.proof or issue.checked_with):
        return []
    return [*alarms(issue), *findings(issue), f"That is about commit {of(issue).commit[:10]}."]
