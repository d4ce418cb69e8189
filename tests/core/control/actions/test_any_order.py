"""Seeded runs of whatever people, agents and steps can do, in any order. The steps are taken by hand, with no git."""

import random
from contextlib import suppress

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.issues import issue_reminders
from core.control.actions.lifecycle import rework, stuck_issues
from core.control.steps import build_step, merge_finish, review_step
from core.control.turns import next_mail
from core.team.agents import agents, chart
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.turns import leases
from core.team.workspace.workspaces import changing
from core.work.issues import issue_moves, issues, links
from core.work.proof.proofs import Proof

ACTS = 150
MOST_TURNS_TO_REST = 150


class Run:
    def __init__(self, office, seed):
        self.office, self.workspace, self.random, self.count = office, office.workspace, random.Random(seed), 0

    async def act(self):
        self.count += 1
        self.issues = [each.number for each in await issues.open_in(self.workspace)] or [1]
        self.names = [each.name for each in await agents.active(self.workspace)]
        (act,) = self.random.choices([self.command, self.turn, self.step, self.press], [3, 4, 2, 1])
        with suppress(Refusal):
            await act()

    def issue(self):
        return self.random.choice(self.issues)

    def who(self):
        return self.random.choice([*self.names, "builder", "scout", "coordinator", "nobody"])

    async def command(self):
        field = [
            "todo",
            "backlog",
            "done",
            "blocked why",
            "cancelled why",
            f"after {self.issue()}",
            f"under {self.issue()}",
        ]
        commands = [
            *[f"/new Thing {self.count}", f"/assign {self.issue()} {self.who()}"] * 3,
            f"/set {self.issue()} {self.random.choice(field)}",
            f"/plan {self.issue()}",
            f"/{self.random.choice(['retire', 'stop'])} {self.who()}",
            f"/hire {self.random.choice(await agents.every(self.workspace)).name}",
            f"/mail {self.who()} hello",
        ]
        await self.office.command(self.random.choice(commands))

    async def due(self):
        return [
            each
            for each in await agents.active(self.workspace)
            if not each.pending and await next_mail.first_mail(each)
        ]

    async def turn(self):
        if not (due := await self.due()):
            return
        async with self.office.turn(self.random.choice(due).name) as turn:
            turn.text, lease = "Done.", turn.context.lease
            for _ in range(self.random.randint(0, 2)):
                if not await leases.running(lease.agent.id):
                    break
                if turn.context.kind == "builder" and self.random.random() < 0.7:
                    with suppress(Refusal):
                        await build_step.submit(lease, f"commit{self.count}", "Work.", base=turn.context.issue.base)
                else:
                    tool, arguments = self.random.choice([each for each in self.calls() if each[0] in turn.tools])
                    await turn(tool, **arguments)

    def calls(self):
        role, verdict = (
            self.random.choice(["scout", "builder", "coordinator"]),
            self.random.choice(["approve", "request_changes"]),
        )
        return [
            ("create_issue", {"title": f"Part {self.count}", "description": "", "assignee": self.who()}),
            ("update_issue", {"issue": self.issue(), self.random.choice(["assignee", "reviewer"]): self.who()}),
            ("spawn_agent", {"role": role, "task": "Go.", "issue": self.issue()}),
            ("propose_plan", {"issue": self.issue(), "plan": "Thus."}),
            ("change_agent", {"name": self.who(), "under": self.who()}),
            ("cancel_issue", {"issue": self.issue(), "reason": "No."}),
            ("send_mail", {"to": self.who(), "body": "Well?", "kind": self.random.choice(["message", "question"])}),
            ("ask_human", {"question": f"Which {self.count}?"}),
            *[("submit_review", {"verdict": verdict, "comment": "So."})] * 4,
        ]

    async def step(self):
        async with changing(self.workspace):
            steps = ("preparing", "checking", "approval", "tidying")
            if not (ready := [each for each in await issues.under_way() if each.step in steps and not each.is_stuck]):
                return False
            issue = self.random.choice(ready)
            if issue.step == "preparing":
                await issue_moves.move(issue, "building", base="base", onto="")
            elif issue.step == "tidying":
                await issue.change(base="")
                await issue_moves.set_step(issue, "")
            elif issue.step == "approval":
                await issue_moves.move(issue, "merging")
                await merge_finish.finish(issue, self.office.crew.source, "f" * 40)
            elif self.random.random() < 0.3:
                await rework.bounce(issue, "the checks failed", "")
            else:
                await review_step.request(issue, Proof(issue.commit, issue.base, ""), "The diff.")
        return True

    async def press(self):
        if cards := await asks.open_in(self.workspace):
            card = self.random.choice(cards)
            await self.office.crew.answer(
                card, self.random.choice([card.card.options[0], *card.card.options]).key, "So."
            )

    async def come_to_rest(self):
        """Agents only read and answer from here on, and nobody presses anything."""
        for _ in range(MOST_TURNS_TO_REST):
            async with changing(self.workspace):
                await issue_reminders.mind_issues(self.workspace)
            if due := await self.due():
                async with self.office.turn(due[0].name) as turn:
                    turn.text = "Done."
            elif not await self.step():
                return
        pytest.fail("The agents keep waking each other.")


async def assert_sound(workspace):
    team, cards = await chart.load(workspace), await asks.open_in(workspace)
    for issue in await issues.latest_in(workspace):
        own = [card.kind for card in cards if card.issue == issue.id]
        assert issue.manager in team.agents and issue.is_stuck == ("stuck" in own)
        if issue.is_closed:
            assert not own and not await Agent.query("SELECT * FROM agent WHERE issue = $1 AND NOT retired", issue.id)
        else:
            assert {issue.assignee, issue.reviewer} <= {None, *team.agents}
            assert (
                issue.step not in ("building", "researching") or issue.is_stuck or await stuck_issues.at_work_on(issue)
            )


async def waits_for_a_reason(issue):
    """One that a person can see: a card on it or near its owner, a stop, a flag, what holds it, or its parts."""
    team = await chart.load(issue.workspace)
    staff = await issues.staff_of(issue)
    near = {each.id for agent in staff for each in [agent, *team.above(agent), *team.children(agent)]}
    cards = [card for card in await asks.open_in(issue.workspace) if card.issue == issue.id or card.agent in near]
    is_stopped = any(each.kind == "stop" for each in await mail.waiting(issue.assignee))
    parts = [part for part in await links.parts_of(issue) if not part.is_closed]
    return cards or issue.flag or parts or is_stopped or await links.hold_on(issue, team.role(staff[0]).kind)


@pytest.mark.parametrize("seed", [1, 2, 8])
async def test_every_issue_keeps_an_owner_and_the_team_comes_to_rest_with_none_forgotten(office, seed, caplog):
    await office.hire_team()
    await office.hire("scout", "sam", "tech-lead")
    run = Run(office, seed)
    for _ in range(ACTS):
        await run.act()
        await assert_sound(office.workspace)
    await run.come_to_rest()
    await assert_sound(office.workspace)
    assert await leases.Turn.count() > 10
    assert [each.getMessage() for each in caplog.records if each.name == issue_moves.log.name] == []  # no illegal move
    live = [each for each in await issues.in_hand(office.workspace) if each.status not in ("blocked", "backlog")]
    assert [each.label for each in live if not await waits_for_a_reason(each)] == []
