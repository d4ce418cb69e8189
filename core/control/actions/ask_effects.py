"""Deciding an ask. `EFFECTS` says what each kind's answer does, in the transaction that decides it."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from core.base.store.slow_parts import in_one_transaction, outside
from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.admin import budget_acts, command_proposals, rule_acts
from core.control.actions.agents import agent_model, agent_placement, pause_acts, proposals
from core.control.actions.automation import schedule_acts, watchdog_acts
from core.control.actions.delivery import (
    base_failure_answer,
    merge_answer,
    pull_review_answers,
    repo_hook_approval,
    stash_answer,
)
from core.control.actions.issues import goal_acts, issue_plans
from core.control.actions.knowledge import skill_proposals
from core.control.actions.lifecycle import dispatch, issue_cancel, issue_trust, stuck_issues
from core.control.actions.messages import hub_mail_acts, mail_acts
from core.team.agents.agents import Agent
from core.team.messages import asks, mail, questions
from core.team.messages.asks import Ask
from core.team.messages.cards import Form, Option
from core.team.permissions import engine_consent, host_asks, rules
from core.team.permissions.rights import ALWAYS, as_person
from core.team.workspace import people
from core.team.workspace.people import Person, Rank
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace
from core.work.delivery import changes
from core.work.issues import issues, record
from core.work.issues.issues import Issue

LONGEST_WORDS = 100_000


async def decide(
    person: Person, ask: Ask, option: Option, words: str = "", thread: int | None = None
) -> ActResult[Ask]:
    """The ask comes back still open if the option only ticked a box or led to its next question.

    `thread` is where the person is, if a builder's answer to their words should go there.
    """
    decided = await in_one_transaction(partial(_decide, person, ask, option, words, thread))
    answer = option.chosen if decided.state == "open" else decided.outcome
    return ActResult(decided, f"{answer.removesuffix('.')}.")


async def _decide(person: Person, ask: Ask, option: Option, words: str, thread: int | None) -> Ask:
    least, effect = EFFECTS[ask.kind]
    words, shown = words.strip(), ask.token
    async with as_person(person, ask.workspace, "owner" if option in (ALWAYS, host_asks.FOR_SOURCE) else least):
        ask = await Ask.get(ask.id)
        asks.require_open(ask)
        if ask.token != shown:
            raise Refusal("That question has been answered, and the card has moved on to the next.")
        _require_an_answer(ask, option, words)
        if (form := ask.card.form) and not (form := questions.after(form, option.key, words)).is_complete:
            return await _move_on(ask, form)
        await asks.decide(ask, person, option, words)
        await effect(ask, person)
        if thread:
            await mail.answer_in(thread, ask.id)
    return ask


def _require_an_answer(ask: Ask, option: Option, words: str) -> None:
    if not option.chosen or option not in (*ask.card.options, ask.card.on_reply):
        raise Refusal(f"{option.label} does not answer this ask.")
    if option.needs_words and not words:
        raise Refusal(f"{option.needs_words} Say it along with your answer.")
    if len(words) > LONGEST_WORDS:
        raise Refusal(f"An answer takes at most {LONGEST_WORDS:,} characters.")


async def _move_on(ask: Ask, form: Form) -> Ask:
    is_next = ask.card.form is not None and form.answers != ask.card.form.answers
    await asks.redraw(ask, questions.card_for(form), asks_anew=is_next)
    return ask


async def require_entitled(person: Person, ask: Ask) -> None:
    async with as_person(person, ask.workspace, EFFECTS[ask.kind][0]):
        asks.require_open(await Ask.get(ask.id))


async def diff_of(person: Person, ask: Ask, home: Path, longest: int = changes.LONGEST_PATCH) -> str:
    """The change that a merge card is about."""
    await people.require(person, await Workspace.get(ask.workspace), "viewer")
    issue = await Issue.get(ask.issue)
    return await outside(changes.patch, home, await Source.get(issue.source), ask.subject, "", longest)


async def _permission(ask: Ask, person: Person) -> None:
    then = "Do not try it again; go on without it."
    if ask.choice == ALWAYS.key:
        await rules.add(ask.workspace, ask.subject, person, sandboxed=ask.sandboxed)
        then = "Run exactly that command again: it is allowed from now on."
    elif ask.is_yes:
        then = "Run exactly that command again: it is allowed once."
    body = f"You asked to run:\n\n{ask.subject}\n\n{ask.outcome}. {then}"
    await mail.send(await Agent.get(ask.agent), "decision", body, ask=ask.id, issue=ask.issue)


async def _question(ask: Ask, person: Person) -> None:
    assert ask.card.form
    agent = await Agent.get(ask.agent)
    answers = questions.answered(questions.after(ask.card.form, ask.choice, ask.words))
    expects_reply = person.id if agent.superior is None else None
    body = "\n\n".join(f"You asked: {question.text}\n\nAnswer: {answer}" for question, answer in answers)
    await mail.send(agent, "decision", body, sender=person, thread=ask.thread, person=expects_reply, issue=ask.issue)
    if ask.issue:
        note = "\n".join(f"{agent.name} asked: {question.text}\nAnswer: {answer}" for question, answer in answers)
        await record.add(issue := await Issue.get(ask.issue), note, person.name)
        await issue_trust.note_steering(person, issue)


async def _commands(ask: Ask, person: Person) -> None:
    source_id, _, commands = ask.subject.partition("\n")
    source = await Source.get(int(source_id))
    if ask.is_yes:
        await source.change(approved=commands)
        await dispatch.nudge_source(source)
        return
    for issue in await issues.where(ask.workspace, "step <> ''"):
        if issue.source == source.id and any(
            issue.is_at(step) for step in ("preparing", "receiving", "checking", "merging")
        ):
            reason = f"{person.name} did not allow the commands of {source.name}. `pocketcrew source set` changes them."
            await stuck_issues.get_stuck(issue, reason, tell_manager=False)


async def _stuck(ask: Ask, person: Person) -> None:
    issue = await Issue.get(ask.issue)
    await (stuck_issues.go_on(issue, person, ask.words) if ask.is_yes else issue_cancel.drop(issue, person))


EFFECTS: dict[str, tuple[Rank, Callable[[Ask, Person], Awaitable[None]]]] = {
    "permission": ("approver", _permission),
    "host": ("approver", rule_acts.host_decided),
    "question": ("member", _question),
    "limit": ("approver", pause_acts.hold_decided),
    "budget": ("owner", budget_acts.decided),
    "schedule": ("approver", schedule_acts.decided),
    "watchdog": ("owner", watchdog_acts.decided),
    "goal": ("approver", goal_acts.decided),
    "machine": ("approver", agent_placement.decided),
    "login": ("approver", agent_model.login_decided),
    "engine": ("owner", engine_consent.decided),
    "commands": ("owner", _commands),
    "new_commands": ("owner", command_proposals.decided),
    "base": ("approver", base_failure_answer.decided),
    "extras": ("owner", repo_hook_approval.decided),
    "merge": (merge_answer.LEAST, merge_answer.decided),
    "stash": ("owner", stash_answer.decided),
    "review": ("approver", pull_review_answers.post_decided),
    "stranger": ("approver", pull_review_answers.run_decided),
    "stuck": ("approver", _stuck),
    "skill": ("approver", skill_proposals.skill_decided),
    "plan": ("approver", issue_plans.decided),
    "team": ("approver", proposals.team_decided),
    "role": ("owner", proposals.role_decided),
    "credits": ("owner", proposals.credits_decided),
    "urgent": ("member", mail_acts.urgent_decided),
    "outsider": ("owner", hub_mail_acts.decided),
    "exchange": ("approver", hub_mail_acts.decided),
}
