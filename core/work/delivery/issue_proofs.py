"""The proof of an issue's commit, as its card, its pages and its pull request show it."""

from core.base.system.text_length import one_line
from core.work.issues.issues import Issue
from core.work.proof import proof_text
from core.work.proof.proofs import Proof

OBJECTIONS = ("weakened", "hollow")
"""What a change goes back for, once each."""
BY_A_PERSON = "by a person"
"""Among an issue's objections, while its commit is a person's: that goes to no builder for its tests."""
LONGEST_VERDICT = 400
NO_REASON = "The builder gave no reason."
NOT_FOR_ALL = "That was not said of all of these."


def of(issue: Issue) -> Proof:
    """Where none is stored, all that is known is the command that has passed."""
    return Proof.load(issue.proof) if issue.proof else Proof(issue.commit, check=issue.checked_with)


def alarms(issue: Issue) -> list[str]:
    """A reason is shown only with what it was given for."""
    proof = of(issue)
    found, excused = proof_text.alarms(proof), _excused(issue)
    if excused.isdisjoint(_concerns(proof)):
        return [*found, NO_REASON] if found else []
    return [*found, issue.insisted, *([] if is_excused(issue, proof) else [NOT_FOR_ALL])]


def is_excused(issue: Issue, proof: Proof) -> bool:
    return _concerns(proof) <= _excused(issue)


async def note_submission(issue: Issue, reason: str) -> None:
    """By a builder. An earlier reason stays for what it was given for, unless there is a new one."""
    if reason:
        await issue.change(insisted=reason, objections=[each for each in issue.objections if each in OBJECTIONS])
    elif BY_A_PERSON in issue.objections:
        kept = issue.insisted if _excused(issue) else ""
        await issue.change(insisted=kept, objections=[each for each in issue.objections if each != BY_A_PERSON])


async def tie_reason(issue: Issue, proof: Proof) -> None:
    """A new reason is for what the first proof after it has found."""
    if issue.insisted and not _excused(issue):
        found = sorted(_concerns(proof))
        await issue.change(insisted=issue.insisted if found else "", objections=[*issue.objections, *found])


def _concerns(proof: Proof) -> set[str]:
    found = {ascii((each.path, each.what)) for each in proof.weakened}
    return found | {"no test fails without it"} if proof.without.found == "passes" else found


def _excused(issue: Issue) -> set[str]:
    return set(issue.objections) - {*OBJECTIONS, BY_A_PERSON}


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
