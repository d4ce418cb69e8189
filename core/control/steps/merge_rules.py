"""Which changes need a person's yes, by their source's policy. The card and the merge queue both go by this."""

from pathlib import Path

from core.control.actions.lifecycle import issue_trust
from core.control.steps import follow_up_step
from core.team.workspace.sources import Source
from core.work.delivery import issue_proofs, protected_paths
from core.work.issues import links
from core.work.issues.issues import Issue
from core.work.proof import checks
from core.work.repositories import repo_guidance

BY_POLICY = "the delivery policy asks about every change"


async def reason_to_ask(home: Path, issue: Issue, source: Source, paths: list[str]) -> str:
    """Empty if the change may merge with no card."""
    if not source.merges_unasked:
        return BY_POLICY
    obeyed = repo_guidance.paths_of(home, source)
    if protected := [*protected_paths.among(paths, source.protected), *(path for path in paths if path in obeyed)]:
        return f"it changes a protected path, {protected[0][:200]!r}"
    proof = issue_proofs.of(issue)
    if proof.weakened or proof.unread:
        return "it weakens the tests" if proof.weakened else "its tests could not all be read"
    if proof.old_failures:
        return "some tests fail"
    if not issue.checked_with or proof.passed == 0:
        return "no check has passed on it"
    if follow_up_step.UNCHANGED in issue.card_lines:
        return "a follow-up left it as it was"
    if checks.SECOND_TRY in issue_proofs.findings(issue):
        return "the checks failed at first"
    if proof.without.found == "passes" or (source.policy == "proven" and proof.verdict != "proven"):
        return "no test proves it"
    if await links.open_blockers(issue):
        return "an issue that blocks it is still open"
    if issue.reservation:
        return "its reviewer has a reservation"
    if "person" in issue.returned_by:
        return "you asked for changes to it"
    return "" if await issue_trust.is_vouched_for(issue) else "it was not begun and steered by approvers alone"
