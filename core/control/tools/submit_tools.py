"""Tools for handing in: a builder's work, and a reviewer's verdict. `steps/pipeline.py` shows what follows."""

from dataclasses import replace
from typing import Literal

from core.base.engines.common.protocol import ToolCall, ToolResult
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.control.actions.knowledge import memory_acts
from core.control.actions.lifecycle import rework, stuck_issues
from core.control.steps import build_step, review_step
from core.control.tools import ignored_work, repo_hook_runs
from core.control.tools.arguments import Paths, Words, as_object
from core.control.tools.tool import ToolUse
from core.work.checkouts.clones import Clone
from core.work.delivery import changes
from core.work.issues import page_pictures
from core.work.issues.issues import Issue
from core.work.proof import keys_in_words
from core.work.repositories import mirrors
from core.work.repositories.commits import SigningFailure

NAMES = ("submit_work", "submit_review")
SUBMITTED_ALREADY = "Exactly this work has been submitted already. End your turn, saying why nothing had to change."


async def submit_work(
    use: ToolUse,
    summary: str,
    learned: str | None = None,
    subject: str | None = None,
    include: Paths = None,
    reason: str | None = None,
    pages: Words = None,
) -> str:
    """Hand in everything in your clone for checks and review, and end your turn. `summary` says in one to three
    sentences what the whole change does: it is the commit's body, and what the person reads before merging. `learned`
    is for lasting, unobvious facts about this repository, one a line. `subject` replaces the issue's title in the
    commit. `include` names files of yours that git ignores. `reason` is for a change that came back for its tests, and
    has to be so."""
    context, home = use.context, use.context.machine.settings.home
    issue = await Issue.get(context.lease.agent.issue)
    clone = await Clone.of(context.machine, issue)
    if issue.step == "preparing":
        raise Refusal(rework.CLONE_IS_MOVING)
    named = page_pictures.valid_pages(pages or []) if clone.source.preview else []
    left_out = await ignored_work.settle(context, include or [])
    await repo_hook_runs.before_submitting(context, issue.base)
    tree = await clone.collect()
    if await changes.is_submitted(clone, tree) and not await changes.is_reworded(clone, subject or ""):
        async with context.lease.writing():
            await page_pictures.name(issue.id, named)
            if issue.step != "building":
                return SUBMITTED_ALREADY
            if await build_step.submit_unchanged(context.lease, summary, reason or ""):
                return await use.keep(SUBMITTED_ALREADY + left_out)
    use.last_words = None if left_out else ""
    if tree == await changes.tree_of(home, clone.source, issue.base):
        async with context.lease.writing():
            if await build_step.answer_without_a_change(context.lease, summary):
                return await use.keep(
                    "Nothing has changed, so your summary is passed on as your answer. End your turn."
                )
    await changes.require_fit(home, clone.source, issue.base, tree)
    try:
        commit = await changes.pin(clone, tree, summary, subject or "")
    except SigningFailure as failure:
        async with context.lease.writing():
            await stuck_issues.get_stuck(await Issue.get(issue.id), str(failure), tell_manager=False)
            return await use.keep("The commit could not be signed, which is for a person to mend. End your turn.")
    await _require_no_key(clone, commit, reason or "")
    async with context.lease.writing():
        await build_step.submit(context.lease, commit, summary, base=issue.base, reason=reason or "")
        await page_pictures.name(issue.id, named)
        await memory_acts.note_learned(context.lease, learned)
        result = f"Submitted as {commit[:10]}. End your turn; you will get mail if anything must change."
        return await use.keep(result + left_out)


def ending_a_repeat(call: ToolCall, result: ToolResult) -> ToolResult:
    """For the call after a submission. A model that owes an answer may submit for ever, so its summary is taken."""
    if call.name != "submit_work" or not result.text.startswith(SUBMITTED_ALREADY):
        return result
    summary = str(as_object(call.arguments, call.name)["summary"]).strip()
    return replace(result, last_words=summary or "The work is submitted.")


async def _require_no_key(clone: Clone, commit: str, reason: str) -> None:
    """A builder that has taken a key out of its code may quote it in saying so."""
    mirror = mirrors.mirror_of(clone.machine.settings.home, clone.source)
    messages = await mirror.run("log", "--format=%B", f"{clone.issue.base}..{commit}")
    if kinds := await keys_in_words.find(mirror, well_formed(f"{messages}\n{reason}")):
        raise Refusal(
            f"Nothing was submitted: `summary`, `reason`, a commit's message or its subject holds what looks like a "
            f"secret key ({kinds[0]}). Submit again without quoting it."
        )


async def submit_review(
    use: ToolUse,
    verdict: Literal["approve", "request_changes"],
    comment: str = "",
    learned: str | None = None,
    reservation: str | None = None,
) -> str:
    """Give your verdict, and end your turn. With "approve", `comment` is a sentence or two for the person who merges.
    With "request_changes" it goes to the builder: say what is wrong, where, and what would mend it. `learned` is a
    rule for all later work, not for this change alone. `reservation` is for a doubt that the person must weigh
    although you approve."""
    async with use.context.lease.writing():
        if "review_request" in await use.unread_kinds():
            raise Refusal("The builder has submitted newer work, which is in your mail. Review that instead.")
        await review_step.give_verdict(
            use.context.lease, approve=verdict == "approve", comment=comment, reservation=reservation or ""
        )
        await memory_acts.note_learned(use.context.lease, learned)
        use.last_words = ""
        return await use.keep("Your verdict is recorded. End your turn.")
