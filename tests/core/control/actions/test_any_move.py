"""Seeded runs that dwell on the later steps, to look for a move that an act makes and the table lacks."""

import os

import pytest

from core.control.actions.delivery import takeover_acts, undo_acts
from core.control.actions.lifecycle import issue_cancel, rework, stuck_issues
from core.control.steps import approval_step, follow_up_step, merge_card, merge_finish, review_step
from core.team.workspace.workspaces import changing
from core.work.delivery import merges, pulls, takeovers
from core.work.delivery.pulls import Pull
from core.work.issues import issue_moves, issues
from core.work.proof.proofs import Proof
from tests.core.control.actions.test_any_order import Run

ACTS = 250
FIRST, _, LAST = os.environ.get("MOVE_SEEDS", "1").partition("-")


class DeliveryRun(Run):
    """With takeovers, pull requests and the merge queue. What git or GitHub would have said is drawn by lot."""

    async def command(self):
        owner, number = self.office.owner, self.issue()
        match self.random.choice(["take", "give", "give", "undo", "new", "assign", "other", "other"]):
            case "take":
                await takeover_acts.hold(owner, self.workspace, number)
            case "give":
                issue, work = await takeover_acts.held(owner, self.workspace, number)
                head, wish = self.random.choice([work.start, "theirs"]), self.random.choice(["", "Go on."])
                await takeover_acts.hand_back(owner, issue, "base", head, "Mine.", wish)
            case "undo":
                await undo_acts.undo(owner, self.office.crew.home, self.random.randint(1, number))
            case "new" if len(self.issues) < 3:
                await self.office.command(f"/new Thing {self.count}")
            case "assign":
                await self.office.command(f"/assign {number} {self.random.choice(['backend', 'builder', 'sam'])}")
            case _:
                await super().command()

    async def step(self):
        async with changing(self.workspace):
            for issue in await issues.under_way():
                issue = await self.office.issue(issue.number)
                if issue.step and not issue.is_stuck and self.random.random() < 0.7:
                    await self.take_step(issue)

    async def take_step(self, issue):
        source, fails = self.office.crew.source, self.random.random() < 0.25
        if issue.step not in ("tidying", "taken") and self.random.random() < 0.08:
            await stuck_issues.get_stuck(issue, "Git failed.")
        elif issue.waits_for_follow_up:
            await follow_up_step._take_back_approval(issue)
            await (follow_up_step._have_it_submitted(issue, "") if fails else issue_moves.resume(issue, follow_up=""))
        elif issue.step == "preparing":
            await issue_moves.move(issue, "building", base="base", onto="")
        elif issue.step == "receiving":
            await self.receive(issue, fails)
        elif issue.step == "checking" and fails:
            await rework.bounce(issue, "they failed", "")
        elif issue.step == "checking":
            await review_step.request(issue, Proof(issue.commit, issue.base, ""), "The diff.")
        elif issue.step == "reviewing" and not fails:
            await issue_moves.move(issue, "approval")
        elif issue.step == "approval":
            if issue.number % 2 and not await pulls.of(issue):
                await Pull.add(issue=issue.id, number=issue.number)
            await approval_step.show(issue, await merge_card.merge_card(issue, source, []), [])
        elif issue.step in ("merging", "publishing", "published") and fails:
            await merges.void(issue)
            await merges.withdraw_card(issue, "it conflicts.")
            await rework.send_back(issue, "tip", "It conflicts.")
        elif issue.step == "publishing":
            await issue_moves.move(issue, "published")
        elif issue.step == "published" and not (await pulls.of(issue)).merge_on:
            await approval_step.show(issue, await merge_card.merge_card(issue, source, []), [])
        elif issue.step in ("merging", "published"):
            await merge_finish.finish(issue, source, "f" * 40)
        elif issue.step == "tidying":
            await issue_moves.set_step(issue, "")

    async def receive(self, issue, is_moot):
        work = await takeovers.latest(issue)
        if work.undoes and is_moot:
            await issue_cancel.cancel(issue, "Nothing is left.")
        elif work.wish:
            await issue_moves.move(issue, "building", base="base")
            await rework.tell_builder(issue, work.wish)
        else:
            await issue_moves.move(issue, "checking", base="base", commit=f"theirs{self.count}")


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
async def test_no_act_makes_a_move_that_the_table_lacks(office, seed, caplog):
    await office.hire_team()
    await office.hire("scout", "sam", "tech-lead")
    run = DeliveryRun(office, seed)
    for _ in range(ACTS):
        await run.act()
    assert [each.getMessage() for each in caplog.records if each.name == issue_moves.log.name] == []
    assert any(issue.commit for issue in await issues.latest_in(office.workspace))
