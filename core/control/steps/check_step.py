"""The step "checking": proves the submitted commit. Then it goes to a reviewer, or back."""

from dataclasses import replace

from core.base.system.text_length import clip
from core.control.actions.lifecycle import rework
from core.control.steps import review_step
from core.control.steps.stale_guard import unless_moved
from core.team.permissions import rights
from core.work.checkouts import review_checkouts
from core.work.checkouts.clones import Clone
from core.work.delivery import base_waits, changes, check_plans, issue_proofs, pulls
from core.work.issues.issues import Issue
from core.work.proof import blame, proof_text, worker_checks
from core.work.proof.checks import Plan, Result
from core.work.proof.proofs import Proof
from core.work.repositories import mirrors

LONGEST_DIFF_IN_MAIL = 40_000
FAILED = "the checks failed on a clean checkout"
HOLDS_A_KEY = "it holds what looks like a secret key"
BASE_WAS_BROKEN = (
    "The checks failed through no fault of yours, and that has been mended on the target branch. Your clone has been "
    "moved onto it, with conflict markers wherever both sides changed the same lines."
)
MAY_INSIST = (
    "If it has to be so, as when the issue changes what an old test expects, submit it as it is, and say why in "
    "`reason`. The person who merges is shown that."
)


async def check(clone: Clone) -> None:
    machine, issue, source, home = clone.machine, clone.issue, clone.source, clone.machine.settings.home
    plan = await check_plans.plan_for(machine, source, issue.commit, with_hooks=True)
    if plan != Plan() and not await rights.for_source_commands(machine, source, issue.thread):
        return
    if await base_waits.is_waiting(home, issue, source):
        return
    context = check_plans.context_for(machine, issue, clone.sources)
    result, proof = await worker_checks.prove(context, issue.commit, issue.base, plan)
    compared_with = await mirrors.sync(home, source) if result.is_shared else issue.base
    if compared_with != issue.base:  # the target branch may have been mended since
        result = await blame.compare(context, compared_with, plan, replace(result, is_shared=False))
    if not await base_waits.settle(issue, source, await context.mirror.resolve(mirrors.TARGET), result):
        return
    if result.failed:
        await _send_back(issue, result, HOLDS_A_KEY if proof.secrets else FAILED, compared_with)
    elif objections := _new_objections(issue, proof):
        async with unless_moved(issue) as issue:
            await issue.change(objections=[*issue.objections, *objections])
            await rework.object_to(issue, "\n\n".join([*objections.values(), MAY_INSIST]))
    else:
        await _send_to_review(clone, proof)


async def _send_back(seen: Issue, result: Result, what: str, compared_with: str) -> None:
    async with unless_moved(seen) as issue:
        pull = await pulls.of(issue)
        if compared_with == issue.base or (pull and pull.number):
            await rework.bounce(issue, what, result.report)
        else:  # its base has been mended since, which counts against nobody
            await rework.send_back(issue, compared_with, BASE_WAS_BROKEN)


def _new_objections(issue: Issue, proof: Proof) -> dict[str, str]:
    if issue_proofs.BY_A_PERSON in issue.objections or issue_proofs.is_excused(issue, proof):
        return {}
    found = {}
    if proof.weakened:
        found["weakened"] = proof_text.about_weakened(proof)
    if proof.without.found == "passes":
        found["hollow"] = proof_text.about_hollow_tests(proof)
    return {kind: text for kind, text in found.items() if kind not in issue.objections}


async def _send_to_review(clone: Clone, proof: Proof) -> None:
    await review_checkouts.renew(clone)
    patch = await changes.patch(clone.machine.settings.home, clone.source, clone.issue.commit)
    async with unless_moved(clone.issue) as issue:
        await review_step.request(issue, proof, clip(patch, LONGEST_DIFF_IN_MAIL))
