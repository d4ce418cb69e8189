"""The credit rule: every grant covers its children's stakes."""

import asyncio
import itertools
from decimal import Decimal

import asyncpg
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from core.base.store import database
from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.base.system.settings import with_values
from core.control.actions.admin import workspace_acts
from core.control.actions.agents import agent_edit, agent_hire, agent_model, role_acts
from core.control.actions.agents.agent_edit import Change
from core.control.actions.agents.agent_hire import Hire
from core.control.actions.agents.agent_model import ModelEdit
from core.control.actions.issues import issue_spawn
from core.control.reports.attention import needs
from core.team.agents import agents, seats
from core.team.agents.agents import Role
from core.team.turns import leases
from core.team.workspace import threads
from core.team.workspace.threads import Thread

NUMBERS = itertools.count()
PICK = st.integers(0, 50)
AMOUNT = st.decimals(0, 14, places=1)


async def books(workspace):
    """Each active agent's free credit and superior, worked out from the rows alone."""
    rows = await fetch("SELECT * FROM agent WHERE workspace = $1 AND NOT retired ORDER BY id", workspace)
    stakes = {
        row["id"]: sum(r["seat"] + r["credits"] for r in rows if r["superior"] == row["id"] and not r["pending"])
        for row in rows
    }
    return {row["name"]: dict(row) | {"free": row["credits"] - stakes[row["id"]]} for row in rows}


def free_of(ledger):
    return {name: row["free"] for name, row in ledger.items()}


async def test_no_run_of_hiring_granting_moving_and_retiring_breaks_the_rule(crew):
    loop, owner, done = asyncio.get_running_loop(), crew.owner, set()

    def run(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    class Organisation(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.workspace = run(workspace_acts.create_workspace(owner, f"w{next(NUMBERS)}")).facts.id
            self.thread = run(Thread.get(run(threads.home(self.workspace))))
            run(agent_edit.change(owner, self.workspace, "ceo", Change(grant=Decimal(30))))
            for name, under, grant in (("left", "", 10), ("right", "", 5), ("deep", "left", 3)):
                run(agent_hire.hire(owner, self.workspace, Hire("Tech Lead", name, under, Decimal(grant))))
            self.now = run(books(self.workspace))

        def pick(self, index, *, manager=False):
            names = [
                name
                for name, row in self.now.items()
                if not manager or (row["permanent"] and not name.startswith("qa"))
            ]
            return names[index % len(names)]

        def act(self, what, by, action):
            """As the owner, or as a manager. Returns whether it was allowed; a refusal must change nothing."""
            name = self.pick(by, manager=True) if by % 3 else None

            async def attempt():
                if name is None:
                    return await action(owner)
                agent = await agents.named(self.workspace, name)
                lease = await leases.take(agent, await Role.get(agent.role), thread=agent.thread, person=None, holder=1)
                try:
                    await action(lease)
                finally:
                    await leases.end(lease.turn, "answered")

            self.before = self.now
            try:
                run(attempt())
            except Refusal:
                assert run(books(self.workspace)) == self.before
                done.add(f"refused {what}")
                return False
            self.now = run(books(self.workspace))
            if name:
                assert self.now[name]["credits"] == self.before[name]["credits"], "nobody raises its own grant"
            assert self.now["ceo"]["credits"] == 30
            done.add(what)
            return True

        @rule(by=PICK, under=PICK, grant=st.none() | AMOUNT, is_manager=st.booleans())
        def hire(self, by, under, grant, is_manager):
            wanted = Hire(
                "Tech Lead" if is_manager else "QA", "", self.pick(under, manager=True), grant if is_manager else None
            )
            self.act("hire", by, lambda actor: agent_hire.hire(actor, self.workspace, wanted))

        @rule(by=PICK)
        def spawn(self, by):
            self.act("spawn", by, lambda actor: issue_spawn.spawn(actor, self.thread, "scout", "Look.", None, None))

        @rule(by=PICK, who=PICK, grant=AMOUNT)
        def grant(self, by, who, grant):
            name, change = self.pick(who, manager=True), Change(grant=grant)
            if name != "ceo" and self.act(
                "grant", by, lambda actor: agent_edit.change(actor, self.workspace, name, change)
            ):
                assert self.now[name]["credits"] == grant

        @rule(by=PICK, who=PICK, to=PICK)
        def move(self, by, who, to):
            name, change = self.pick(who), Change(under=self.pick(to, manager=True))
            is_moved = self.act("move", by, lambda actor: agent_edit.change(actor, self.workspace, name, change))
            if is_moved and not any(row["pending"] for row in self.before.values()):
                assert free_of(self.now) == free_of(self.before)

        @rule(by=PICK, who=PICK)
        def retire(self, by, who):
            name = self.pick(who)
            is_gone = self.act("retire", by, lambda actor: agent_hire.retire(actor, self.workspace, name))
            if is_gone and not any(row["pending"] for row in self.before.values()):
                gone = self.before[name]
                heir = next(name for name, row in self.now.items() if row["id"] == gone["superior"])
                assert self.now[heir]["free"] == self.before[heir]["free"] + gone["seat"] + gone["credits"]

        @rule(by=PICK, who=PICK)
        def rehire(self, by, who):
            names = [agent.name for agent in run(agents.every(self.workspace)) if agent.retired] or ["left"]
            name = names[who % len(names)]
            self.act("rehire", by, lambda actor: agent_hire.rehire(actor, self.workspace, name))

        @rule(price=AMOUNT)
        def reprice(self, price):
            self.act("reprice", 0, lambda actor: role_acts.set_seat(actor, self.workspace, "default", price / 2))

        @invariant()
        def every_grant_covers_its_stakes_and_everyone_is_under_the_ceo(self):
            assert min(free_of(self.now).values()) >= 0
            superiors = {row["id"]: row["superior"] for row in self.now.values()}
            for agent_id in superiors:
                for _ in superiors:
                    agent_id = superiors[agent_id] or agent_id
                assert agent_id == self.now["ceo"]["id"]

    quick = settings(
        max_examples=25,
        stateful_step_count=25,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    await asyncio.to_thread(run_state_machine_as_test, Organisation, settings=quick)
    acts = {"hire", "grant", "move", "retire", "rehire", "reprice"}
    assert done >= {"spawn", *acts, *(f"refused {each}" for each in acts)}


@pytest.fixture
def wide_pool(monkeypatch):
    monkeypatch.setattr(database, "POOL_SIZE", 25)


async def test_fifty_hires_at_once_take_exactly_what_there_is(wide_pool, office):
    await office.hire("Tech Lead", grant=Decimal(5))
    await office.command("/credits ceo 62")
    hires = (office.hire("QA", under="tech-lead" * (count % 2)) for count in range(50))
    outcomes = await asyncio.gather(*hires, return_exceptions=True)
    refusals = [each for each in outcomes if isinstance(each, Exception)]
    assert {type(each) for each in refusals} == {Refusal}
    ledger = await books(office.workspace)
    assert len(ledger) - 2 == 50 - len(refusals) in (29, 30)
    assert min(free_of(ledger).values()) >= 0 and sum(free_of(ledger).values()) == 60 - 2 * (len(ledger) - 2)


async def test_the_database_refuses_an_uncovered_stake_and_a_circle(office):
    await office.hire_team()
    lead = await office.crew.agent("tech-lead")
    for change in ("credits = 1", "seat = 5000", "superior = id"):
        with pytest.raises(asyncpg.CheckViolationError):
            await fetch(f"UPDATE agent SET {change} WHERE id = $1", lead.id)


async def test_a_hire_draws_down_the_chain_as_far_as_the_actors_own_credit(office):
    await office.hire("Tech Lead", "top", grant=Decimal(9))
    await office.hire("Tech Lead", "middle", "top", Decimal(3))
    await office.hire("Tech Lead", "low", "middle", Decimal(0))
    assert "can free 0" in await office.use("low", "hire_agent", role="QA")
    assert "can free 1" in await office.use("middle", "hire_agent", role="Tech Lead", under="low", credits=1)
    assert "Hired" in await office.use("top", "hire_agent", role="Tech Lead", name="new", under="low", credits=2.5)
    ledger = await books(office.workspace)
    assert [ledger[name]["credits"] for name in ("ceo", "top", "middle", "low")] == [1000, 9, 5.5, 3.5]
    assert free_of(ledger)["top"] == 1.5


async def test_spawns_that_do_not_fit_start_in_their_turn_and_more_can_be_asked_for(office, crew):
    await office.command("/credits ceo 1")
    async with office.turn("ceo") as ceo:
        results = [await ceo("spawn_agent", role="scout", task=f"Question {n}.") for n in (1, 2, 3)]
    assert "Started scout-1" in results[0] and "scout-3 is lined up" in results[2]
    assert not await office.waiting("scout-2") and not await needs(office.workspace)
    async with office.turn("scout-1") as scout:
        scout.text = "Found it."
    assert [m.body for m in await office.waiting("scout-2")] == ["Question 2."] and not await office.waiting("scout-3")

    with pytest.raises(Refusal, match="takes 1 credits"):
        await office.command("/credits ceo 0")
    assert "the owner" in await office.use("ceo", "ask_for_credits", amount=4, reason="Two at once.")
    await crew.answer(*await office.cards("credits"), "yes")
    assert await office.waiting("scout-3") and "ceo: 3 of 5 credits free" in await office.command("/credits")


async def test_a_spawn_that_can_never_fit_needs_attention(office):
    await office.hire("Tech Lead", grant=Decimal(0))
    await office.use("tech-lead", "spawn_agent", role="scout", task="Look.")
    assert "scout-1 cannot start" in await office.command("/attention")
    assert "asked ceo" in await office.use("tech-lead", "ask_for_credits", amount=1, reason="A scout.")
    assert "credits=1" in (await office.waiting("ceo"))[0].body
    await office.use("ceo", "change_agent", name="tech-lead", credits=1)
    assert await office.waiting("scout-1") and await office.command("/attention") == "Nothing needs you."


async def test_a_seat_follows_its_model_and_an_owners_price(office, crew):
    hosted, role = (
        with_values(crew.settings, {"model_url": "https://models.example/v1"}),
        await agents.role_named(office.workspace, "qa"),
    )
    models = (
        "claude-haiku-4-5",
        "gpt-5-mini",
        "gemini-2.5-flash",
        "claude-sonnet-4-5",
        "gemini-2.5-pro",
        "claude-opus-4-1",
    )
    assert [await seats.cost(hosted, role, model) for model in models] == [0.5, 0.5, 0.5, 2, 4, 4]
    assert await seats.cost(crew.settings, role, "claude-opus-4-1") == 1, "local"
    await office.hire("Tech Lead", grant=Decimal(2))
    await office.hire("QA", under="tech-lead")
    await agent_model.tune(office.owner, office.workspace, "qa", ModelEdit(model="opus"), crew.settings)
    await role_acts.set_seat(office.owner, office.workspace, "Opus", Decimal("6.25"), hosted)
    assert ((await crew.agent("qa")).seat, (await crew.agent("tech-lead")).credits) == (6.25, 6.25)
    with pytest.raises(Refusal, match="can free"):
        await role_acts.set_seat(office.owner, office.workspace, "opus", Decimal(2000), hosted)
