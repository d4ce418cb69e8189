"""Tools for talking, and for handing work in."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict

from core.base.system.refusal import Refusal
from core.base.system.text_length import clip
from core.control.actions.delivery import merge_policy
from core.control.actions.knowledge import memory_acts
from core.control.actions.lifecycle import transitions
from core.control.actions.messages import hub_mail_acts, mail_acts, question_acts
from core.control.actions.messages.mail_acts import Post
from core.control.reports import mail_reports
from core.control.steps.pipeline import clone_of
from core.control.tools import ignored_work, repo_hook_runs
from core.control.tools.arguments import LOOSELY, Number, OptionalNumber, Paths
from core.control.tools.attachment_tools import keep_copies
from core.control.tools.tool import ToolUse
from core.team.messages import hub_contacts
from core.team.messages.cards import Question
from core.team.messages.mail import Typed
from core.work.delivery import changes
from core.work.issues.issues import Issue
from core.work.repositories.commits import SigningFailure

LONGEST_THREAD = 30_000


class FurtherQuestion(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: str
    options: list[str] | None = None
    multiple: bool | None = None


async def send_mail(
    use: ToolUse,
    to: str,
    body: str,
    kind: Annotated[Typed | None, LOOSELY] = None,
    notice: bool | None = None,
    urgent: bool | None = None,
    reply_to: OptionalNumber = None,
    issue: OptionalNumber = None,
    attach: Paths = None,
) -> str:
    """Write to an agent by name, to a role, to your "team", or to the "person". It wakes them, unless it is a `notice`
    or a status; an answer comes later, as mail. `urgent` also wakes a person, at night too: only for harm that cannot
    wait. `reply_to` is a mail's number."""
    attachments = await keep_copies(use.context, attach)
    if hub_contacts.PREFIX.match(to.strip()):
        async with use.context.lease.writing():
            return await use.keep(await hub_mail_acts.send_as_agent(use.context.lease, to, body, attachments))
    post = Post(to, body, kind or "message", bool(notice), bool(urgent), reply_to, issue, attachments)
    async with use.context.lease.writing():
        return await use.keep(f"Sent to {', '.join(await mail_acts.send(use.context.lease, post))}.")


async def read_thread(use: ToolUse, mail: Number) -> str:
    """Read the thread of that mail's number."""
    return clip(await mail_reports.as_text(await mail_acts.exchange_for(use.context.lease, mail)), LONGEST_THREAD)


async def ask_human(
    use: ToolUse,
    question: str,
    options: list[str] | None = None,
    multiple: bool | None = None,
    urgent: bool | None = None,
    more: list[FurtherQuestion] | None = None,
) -> str:
    """Ask the person, with a button for each short option; they can also type. `multiple` lets them tick several.
    `more` adds up to three questions. `urgent` wakes them at night: only for harm that cannot wait. Answers come later,
    as mail."""
    given = [FurtherQuestion(question=question, options=options, multiple=multiple), *(more or [])]
    asked = [Question(each.question, tuple(each.options or ()), bool(each.multiple)) for each in given]
    async with use.context.lease.writing():
        superior = await question_acts.ask_human(use.context.lease, asked, urgent=bool(urgent))
        who = f"Questions pass up the chain, so {superior.name} has it" if superior else "They have the question"
        return await use.keep(f"{who}. End your turn without repeating it; the answer will wake you.")


async def submit_work(
    use: ToolUse, summary: str, learned: str | None = None, subject: str | None = None, include: Paths = None
) -> str:
    """Hand in everything in your clone for checks and review. `summary` says in one to three sentences what the
    whole change does: it is the commit's body, and what the person reads before merging. `learned` is for lasting,
    unobvious facts about this repository, one a line. `subject` replaces the issue's title in the commit. `include`
    names files of yours that git ignores."""
    context, home = use.context, use.context.machine.settings.home
    clone = await clone_of(context.machine, issue := await Issue.get(context.lease.agent.issue))
    if issue.step == "preparing":
        raise Refusal(transitions.CLONE_IS_MOVING)
    left_out = await ignored_work.settle(context, include or [])
    await repo_hook_runs.before_submitting(context, issue.base)
    tree = await clone.collect()
    if issue.step != "building" and await changes.is_submitted(clone, tree):
        return "Exactly this work has been submitted already. End your turn."
    if tree == await changes.tree_of(home, clone.source, issue.base):
        async with context.lease.writing():
            if await merge_policy.answer_without_a_change(context.lease, summary):
                return await use.keep(
                    "Nothing has changed, so your summary is passed on as your answer. End your turn."
                )
    await changes.require_fit(home, clone.source, issue.base, tree)
    try:
        commit = await changes.pin(clone, tree, summary, subject or "")
    except SigningFailure as failure:
        async with context.lease.writing():
            await transitions.get_stuck(await Issue.get(issue.id), str(failure), tell_manager=False)
            return await use.keep("The commit could not be signed, which is for a person to mend. End your turn.")
    async with context.lease.writing():
        await transitions.submit_work(context.lease, commit, summary, base=issue.base)
        await memory_acts.note_learned(context.lease, learned)
        result = f"Submitted as {commit[:10]}. End your turn; you will get mail if anything must change."
        return await use.keep(result + left_out)


async def submit_review(
    use: ToolUse, verdict: Literal["approve", "request_changes"], comment: str = "", learned: str | None = None
) -> str:
    """Give your verdict. With "approve", `comment` is a sentence or two for the person who merges. With
    "request_changes" it goes to the builder: say what is wrong, where, and what would mend it. `learned` is a rule
    that later builders should know."""
    async with use.context.lease.writing():
        if "review_request" in await use.unread_kinds():
            raise Refusal("The builder has submitted newer work, which is in your mail. Review that instead.")
        await transitions.submit_review(use.context.lease, approve=verdict == "approve", comment=comment)
        await memory_acts.note_learned(use.context.lease, learned, objection=comment if verdict != "approve" else "")
        return await use.keep("Your verdict is recorded. End your turn.")
