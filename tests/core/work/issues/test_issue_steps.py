"""The table of an issue's moves, and what holds the code to it."""

import ast
import re

import asyncpg
import pytest

from core.base.store.database import fetch
from core.team.messages import asks, follow_ups
from core.team.messages.cards import Card, Option
from core.team.workspace.workspaces import changing
from core.work.issues import issue_moves
from core.work.issues.issue_moves import IllegalMove
from core.work.issues.issue_steps import NO_STEP, STEPS, SUBMITTED_STEPS, is_allowed
from tests.test_tree import MODULES

WRITES_A_STEP = re.compile(r"UPDATE issue SET (?:(?!WHERE).)*\bstep\b *=", re.DOTALL | re.IGNORECASE)


def reachable(start, *, avoiding=None):
    found = [start]
    for source in found:
        found += [step for step in STEPS if step not in (*found, avoiding) and is_allowed(source, step)]
    return set(found)


@pytest.fixture
async def issue(office):
    await office.command("/new Add alpha")
    return await office.issue(1)


def test_every_step_can_be_reached_and_none_is_a_dead_end():
    assert reachable(NO_STEP) == set(STEPS)
    assert all(NO_STEP in reachable(step) for step in STEPS)


@pytest.mark.parametrize("needed", ["checking", "reviewing", "approval"])
def test_nothing_is_merged_or_pushed_without(needed):
    assert not {"merging", "publishing"} & reachable(NO_STEP, avoiding=needed)


async def test_work_goes_straight_back_to_approval_only_with_a_commit_that_has_been_on_a_card(office, issue):
    await issue_moves.move(issue, "building", commit="first")
    with pytest.raises(IllegalMove, match="from building to approval"):
        await issue_moves.move(issue, "approval")
    card = Card("Merge?", (Option("merge", "Merge", "Approved"),))
    async with changing(office.workspace):
        await asks.raise_ask(office.workspace, issue.thread, "merge", card, subject="first", issue=issue.id)
    await issue_moves.move(issue, "approval")
    await issue_moves.move(issue, "building", commit="second")
    with pytest.raises(IllegalMove, match="from building to approval"):
        await issue_moves.move(issue, "approval")


def test_follow_ups_know_the_steps_at_which_work_has_been_submitted():
    assert follow_ups.SUBMITTED_STEPS == SUBMITTED_STEPS


async def test_a_move_that_is_not_in_the_table_is_refused_and_undoes_its_act(office, issue):
    with pytest.raises(IllegalMove, match="#1 cannot go from no step to merging"):
        async with changing(office.workspace):
            await issue.change(title="Renamed")
            await issue_moves.move(issue, "merging")
    stored = await office.issue(1)
    assert (stored.step, stored.status, stored.title) == (NO_STEP, "todo", "Add alpha")


async def test_a_move_is_checked_from_the_stored_step_and_not_from_a_stale_one(office, issue):
    await issue_moves.move(await office.issue(1), "receiving")
    with pytest.raises(IllegalMove, match="from receiving to researching"):
        await issue_moves.move(issue, "researching")
    await issue_moves.move(issue, "checking")
    assert (await office.issue(1)).step == "checking"


async def test_the_database_takes_every_step_and_no_other(issue):
    for step in STEPS:
        await fetch("UPDATE issue SET step = $1", step)
    with pytest.raises(asyncpg.CheckViolationError, match="known_step"):
        await fetch("UPDATE issue SET step = 'bulding'")


async def test_only_set_step_writes_an_issues_step(issue):
    def writes_it(node):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("Issue.add", "issues.add", "Issue.update"):
            return bool(re.search(r"\bstep\b", ast.unparse(node)))
        if isinstance(node, ast.Attribute):
            return node.attr == "step" and isinstance(node.ctx, ast.Store)
        return isinstance(node, ast.Constant) and bool(WRITES_A_STEP.search(str(node.value)))

    writers = {
        f"{file.stem}.{getattr(definition, 'name', definition.lineno)}"
        for file in MODULES
        for definition in ast.parse(file.read_text()).body
        if any(map(writes_it, ast.walk(definition)))
    }
    assert writers == {"issue_moves.set_step"}
    with pytest.raises(TypeError, match="set_step"):
        await issue.change(step="building")


@pytest.mark.parametrize(
    ("given", "name", "step"),
    [
        (["backend"], "backend", "preparing"),
        (["nobody", "backend"], "backend", "preparing"),
        (["builder"], "builder-1", "preparing"),
        (["sam"], "sam", "researching"),
        (["tech-lead"], "tech-lead", ""),
    ],
)
async def test_stuck_research_that_is_given_to_another_starts_anew(office, issue, given, name, step):
    await office.hire_team()
    await office.hire("scout", "sam")
    for command in ("/assign 1 scout", "/stop scout-1"):
        await office.command(command)
    assert (await office.issue(1)).is_stuck
    for each in given:
        await office.command(f"/assign 1 {each}")
    issue = await office.issue(1)
    assert (issue.step, issue.status) == (step, "in_progress") and not await office.cards("stuck")
    assert [each.kind for each in await office.waiting(name)] == ["task"]
