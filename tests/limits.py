"""Limits on what people and agents write, each with a way to try a size. The reference lists them."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from core.base.jobs import cron
from core.base.sandbox import watchdog_probes
from core.base.system.refusal import Refusal
from core.control.actions.admin import rule_acts, source_acts, worker_acts
from core.control.actions.agents import agent_hire
from core.control.actions.automation import schedule_acts, watchdog_acts
from core.control.actions.delivery import merge_policy, preview_acts
from core.control.actions.delivery.merge_policy import Delivery
from core.control.actions.issues import goal_acts, issue_notes, issue_plans
from core.control.actions.messages import question_acts
from core.control.reports import cost_reports
from core.knowledge import skills
from core.knowledge.memory import entries
from core.knowledge.wiki import page_edits, titles
from core.team.agents import workers
from core.team.messages import mail
from core.team.workspace import attachment_files, environments, web_keys, workspaces
from core.team.workspace.environments import Environment
from core.work.issues import fields, issues, links, templates


@dataclass(frozen=True)
class Limit:
    what: str
    most: int
    attempt: Callable
    """Takes an `Office` and a size."""
    is_a_count: bool = False
    """Whether each attempt adds one more, numbered by the size."""


async def done(outcome):
    """An agent reads a refusal as its tool's result."""
    outcome = await outcome if inspect.isawaitable(outcome) else outcome
    if isinstance(outcome, str) and outcome.startswith("Error: "):
        raise Refusal(outcome)


def ceo(tool, arguments):
    return lambda office, size: office.use("ceo", tool, **arguments(size))


def typed(command):
    return lambda office, size: office.command(command(size))


async def many_issues(office, count, **values):
    manager = await office.crew.agent("ceo")
    made = [
        await issues.add(manager, manager.thread, f"Issue {n}", "", office.crew.source, **values) for n in range(count)
    ]
    return [issue.number for issue in made]


def on_an_issue(tool, arguments):
    async def attempt(office, size):
        return await office.use("ceo", tool, issue=(await many_issues(office, 1))[0], **arguments(size))

    return attempt


async def blockers(office, size):
    return await office.use(
        "ceo", "create_issue", title=f"Last {size}", description="", blockers=await many_issues(office, size)
    )


async def plan_parts(office, size):
    epic = await office.issue((await many_issues(office, 1, epic=True))[0])
    await many_issues(office, size, parent=epic.id)
    return await office.use("ceo", "propose_plan", issue=epic.number, plan="All of it.")


async def goal_issues(office, size):
    return await office.use("ceo", "set_goal", title=f"Goal {size}", issues=await many_issues(office, size))


async def nested_epic(office, size):
    return await office.use("ceo", "create_issue", title=f"Part {size}", description="", parent=size - 1 or None)


def attachments(office, size):
    return attachment_files.keep_copies(
        office.crew.settings.home, office.workspace, [office.crew.repository.path / "README.md"] * size
    )


def protected_paths(office, size):
    return merge_policy.set_delivery(
        office.owner, office.crew.settings, office.crew.source, Delivery(protected="x" * size)
    )


def question(**arguments):
    return {"question": "Which?"} | arguments


LIMITS = {
    "Characters in": [
        Limit("a message or mail", mail.LONGEST_BODY, typed(lambda n: f"/mail ceo {'x' * n}")),
        Limit("an issue's title", fields.LONGEST_TITLE, lambda _, n: fields.valid_title("x" * n)),
        Limit(
            "its description",
            fields.LONGEST_TEXT,
            ceo("create_issue", lambda n: {"title": f"A{n}", "description": "x" * n}),
        ),
        Limit("a label", fields.LONGEST_LABEL, lambda _, n: fields.valid_labels(["x" * n])),
        Limit("a comment", issue_notes.LONGEST_NOTE, on_an_issue("note_issue", lambda n: {"comment": "x" * n})),
        Limit("a plan", issue_plans.LONGEST_PLAN, on_an_issue("propose_plan", lambda n: {"plan": "x" * n})),
        Limit("a question", question_acts.LONGEST_QUESTION, ceo("ask_human", lambda n: {"question": "x" * n})),
        Limit(
            "one of its options", question_acts.LONGEST_OPTION, ceo("ask_human", lambda n: question(options=["x" * n]))
        ),
        Limit("a goal's criteria", goal_acts.LONGEST_CRITERIA, typed(lambda n: f"/goals add A{n}\n{'x' * n}")),
        Limit("a charter", agent_hire.LONGEST_CHARTER, lambda _, n: agent_hire.valid_charter("x" * n)),
        Limit("an agent's name", agent_hire.LONGEST_NAME, lambda office, n: office.hire("scout", "x" * n)),
        Limit(
            "a workspace's, source's or role's name",
            workspaces.LONGEST_NAME,
            lambda _, n: workspaces.valid_name("x" * n),
        ),
        Limit("a page's title", titles.LONGEST_TITLE, lambda _, n: titles.valid("x" * n)),
        Limit("a page", page_edits.LONGEST_BODY, ceo("write_page", lambda n: {"title": f"P{n}", "text": "x" * n})),
        Limit("a memory", entries.LONGEST_TEXT, typed(lambda n: f"/memory decision {'x' * n}")),
        Limit("a proposed skill's steps", skills.LONGEST_STEPS, lambda _, n: skills.proposal("a", "b", "x" * n)),
        Limit("a schedule's text", templates.LONGEST_TEMPLATE, typed(lambda n: f"/schedules add 0 9 * * * {'x' * n}")),
        Limit(
            "one that an agent proposes",
            schedule_acts.LONGEST_ON_CARD,
            ceo("propose_schedule", lambda n: {"cron": "0 9 * * *", "task": "x" * n}),
        ),
        Limit("a watchdog's pattern", watchdog_probes.LONGEST_PATTERN, lambda _, n: watchdog_probes.matcher("x" * n)),
        Limit(
            "a set-up, check or preview command",
            preview_acts.LONGEST_COMMAND,
            lambda office, n: source_acts.configure_source(office.owner, office.crew.source, check="x" * n),
        ),
        Limit("a source's protected paths", merge_policy.LONGEST_PATTERNS, protected_paths),
    ],
    "How many": [
        Limit("labels of an issue", fields.MOST_LABELS, lambda _, n: fields.valid_labels(map(str, range(n)))),
        Limit("blockers of an issue", links.MOST_BLOCKERS, blockers),
        Limit("levels of epics and their issues", links.DEEPEST, nested_epic, is_a_count=True),
        Limit("issues in a plan", issue_plans.MOST_PARTS, plan_parts),
        Limit("issues linked to a goal", goal_acts.MOST_ISSUES, goal_issues),
        Limit(
            "questions on a card",
            question_acts.MOST_QUESTIONS,
            ceo("ask_human", lambda n: question(more=[{"question": f"{m}?"} for m in range(1, n)])),
        ),
        Limit(
            "options of a question",
            question_acts.MOST_OPTIONS,
            ceo("ask_human", lambda n: question(options=[*map(str, range(n))])),
        ),
        Limit("files attached at once", attachment_files.MOST_AT_ONCE, attachments),
        Limit(
            "copy patterns, variables or ports of a source",
            environments.MOST_ENTRIES,
            lambda _, n: Environment().changed({"files": [f"f{m}" for m in range(n)]}),
        ),
        Limit(
            "times in a schedule's preview",
            cron.MOST_TIMES,
            lambda _, n: cron.times("* * * * *", UTC, datetime(2030, 1, 1, tzinfo=UTC), n),
        ),
        Limit(
            "days of costs at once",
            cost_reports.MOST_DAYS,
            lambda office, n: cost_reports.ledger(office.workspace, "day", n),
        ),
        Limit("open goals", goal_acts.MOST_OPEN_GOALS, typed(lambda n: f"/goals add Goal {n}"), is_a_count=True),
        Limit(
            "schedules",
            schedule_acts.MOST_SCHEDULES,
            typed(lambda n: f"/schedules add 0 9 * * * task {n}"),
            is_a_count=True,
        ),
        Limit(
            "proposed schedules that wait",
            schedule_acts.MOST_OPEN_PROPOSALS,
            ceo("propose_schedule", lambda n: {"cron": "0 9 * * *", "task": f"Task {n}"}),
            is_a_count=True,
        ),
        Limit(
            "watchdogs that people set",
            watchdog_acts.MOST_OF_PEOPLE,
            typed(lambda n: f"/watch log {n}.log for x"),
            is_a_count=True,
        ),
        Limit(
            "watchdogs of an agent",
            watchdog_acts.MOST_OF_AN_AGENT,
            ceo("watch", lambda n: {"kind": "log", "target": f"{n}.log", "pattern": "x"}),
            is_a_count=True,
        ),
        Limit(
            "rules",
            rule_acts.MOST_RULES,
            lambda office, n: rule_acts.add_rule(office.owner, office.workspace, f"c{n}"),
            is_a_count=True,
        ),
        Limit(
            "API tokens of a person",
            web_keys.MOST_TOKENS,
            lambda office, n: web_keys.issue(office.owner, "token", f"t{n}"),
            is_a_count=True,
        ),
        Limit(
            "workers",
            workers.MOST,
            lambda office, n: worker_acts.enrol(office.owner, "", None, moves=None),
            is_a_count=True,
        ),
    ],
}
