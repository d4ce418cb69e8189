"""Budgets, on engines that are asked before each request and on those that are only watched."""

import asyncio
import threading
from datetime import UTC, datetime, timedelta

import pytest

from core.base.engines.catalogue import Engines
from core.base.engines.common import capabilities
from core.base.engines.common.capabilities import Capabilities
from core.base.engines.common.protocol import Step, Usage
from core.base.engines.providers import price_list
from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.control.actions.admin import budget_acts
from core.control.actions.admin.budget_acts import Scope
from core.control.commands.budget_commands import understood
from core.control.reports import budget_reports, cost_reports
from core.control.turns import engine_limits
from core.team.messages import asks, mail
from core.team.turns import leases
from core.team.turns.leases import Turn
from core.team.workspace import people
from core.team.workspace.people import Person
from tests.conftest import MODEL_KEY
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.waiting import eventually

REQUEST = 110
"""The tokens of each of the fake's answers."""
WEDNESDAY_NIGHT = "2031-01-08 22:00"


def for_ever(request):
    return Call("read_issues", {})


@pytest.fixture(autouse=True)
def _a_wednesday_night(clock):
    clock.set(WEDNESDAY_NIGHT)


@pytest.fixture
async def crew(crew):
    await crew.owner.change(zone="UTC")
    return crew


@pytest.fixture
def claude(crew, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", crew.model.root)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))


@pytest.fixture
def subscription(claude, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", MODEL_KEY)


async def parked(crew, kind="budget"):
    ask = await crew.ask(kind)
    await eventually(no_turn_runs)
    return ask


async def no_turn_runs():
    return not await leases.every_running()


async def looked_at(crew, name="ceo"):
    """Until the gate has been asked again, as the sweep has it asked every half minute."""
    await mail.nudge((await crew.agent(name)).id)
    await eventually(no_job_waits)
    await asyncio.sleep(0.1)


async def no_job_waits():
    return not await fetch("SELECT FROM pgqueuer")


async def test_an_owners_price_makes_dollars_hold_for_an_unknown_model_and_a_slip_can_be_mended(crew, office):
    await office.command("/budget $5 a day")
    await crew.start(model="Acme/Coder-2031-01-01")
    await crew.say("hello")
    await crew.idle()
    assert "Acme/Coder-2031-01-01: unknown" in await office.command("/budget price")

    assert "unknown" not in await office.command("/budget price acme/coder $9000 9000")
    crew.cast.ceo = for_ever
    await crew.say("go")
    await parked(crew)
    assert len(crew.model.requests) == 6, "$0.99 each, the one from before the price too"

    crew.cast.ceo = lambda request: "On we go."
    assert "$0.075 in, $2 out" in await office.command("/budget price ACME/coder 0,075 2")
    await crew.heard("On we go.")
    await crew.idle()
    await office.command("/budget price acme/coder off")
    (line,) = await cost_reports.ledger(crew.workspace, "model", 1)
    assert line.usd == pytest.approx(7 * (100 * 0.075 + 10 * 2) / 1e6, abs=1e-6)


async def test_a_price_takes_an_owner_and_two_amounts(crew, office):
    await people.seat(approver := await Person.add(name="Bob"), crew.workspace, "approver")
    causes = {"m 3": "To set one", "m 3 free": "'free' is not a price", "m -1 2": "not a price", "m off": "not been"}
    for words, cause in causes.items():
        with pytest.raises(Refusal, match=cause):
            await office.command(f"/budget price {words}")
    with pytest.raises(Refusal, match="owner"):
        await office.command("/budget price m 0 0", approver)
    assert "none is set" in await office.command("/budget price")


@pytest.mark.parametrize("engine", ["builtin", "claude"])
async def test_a_model_that_calls_tools_for_ever_stops_at_its_dollars_and_a_raise_goes_on(crew, office, claude, engine):
    each = price_list.list_price(Usage("claude-sonnet-4-5", 100, 10))
    await budget_acts.set_limits(crew.owner, crew.workspace, Scope(), {"usd": each * 5})
    crew.cast.ceo = for_ever
    await crew.start(engine=engine, model="claude-sonnet-4-5", claude_model="claude-sonnet-4-5", claude_key=MODEL_KEY)
    await crew.say("go")
    ask = await parked(crew)
    assert len(crew.model.requests) == 5 and [option.label for option in ask.card.options] == ["Raise", "Leave paused"]
    assert len(await crew.events("notice")) == 1, "one warning, at the fourth"
    (line,) = await cost_reports.ledger(crew.workspace, "model", 1)
    assert (line.requests, line.usd) == (5, pytest.approx(each * 5))
    await crew.answer(ask, "raise")
    again = await parked(crew)
    assert len(crew.model.requests) == 10
    crew.cast.ceo = lambda request: "Finished"
    await office.command("/budget $1 a day")
    await crew.heard("Finished")
    assert "changed the budget" in (await asks.find(again.id)).outcome


async def test_left_paused_it_asks_no_more_and_goes_on_in_the_morning_not_at_midnight(crew, office, clock):
    await office.command(f"/budget {REQUEST * 2} tokens a day")
    crew.cast.scout = for_ever
    await office.use("ceo", "spawn_agent", role="scout", task="Look around")
    await crew.start()
    ask = await parked(crew)
    assert ask.card.title == "The team has used 220 tokens of 220 tokens today" and "tomorrow at 09:00" in ask.card.text
    await crew.answer(ask, "leave paused")
    await crew.restart()
    clock.advance(hours=3)
    await looked_at(crew, "scout-1")
    assert len(crew.model.requests) == 2 and await asks.open_in(crew.workspace) == []
    assert "Work is parked" in await office.command("/budget") and "parked" in await office.command("/attention")
    crew.cast.scout = lambda request: "Found it"
    clock.advance(hours=8, minutes=1)
    await looked_at(crew, "scout-1")
    await crew.heard("Heard")


async def test_a_message_to_parked_work_brings_the_card_back_and_is_answered_on_the_new_day(crew, office, clock):
    await office.command("/budget 1 turn a day")
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("ping-1")
    await crew.say("ping-2")
    await crew.answer(await parked(crew), "leave paused")
    await crew.say("ping-3")
    ask = await parked(crew)
    assert len(crew.model.requests) == 1
    clock.advance(hours=3)
    await looked_at(crew)
    await crew.heard("ping-2 ping-3")
    assert (await asks.find(ask.id)).state == "withdrawn"


async def test_parallel_turns_count_what_the_others_have_in_flight(crew, office):
    await office.command(f"/budget {REQUEST * 6} tokens a day")
    together = threading.Barrier(4)

    def slowly(request):
        if len(crew.model.requests) <= 4:
            together.wait()
        threading.Event().wait(0.2)  # without the count, all four would be under way again
        return for_ever(request)

    crew.cast.scout = slowly
    async with office.turn("ceo") as ceo:
        for _ in range(4):
            await ceo("spawn_agent", role="scout", task="Look around")
    await crew.start()
    await parked(crew)
    assert len(crew.model.requests) == 6 and len(await asks.open_in(crew.workspace)) == 1


async def test_one_agents_or_issues_budget_holds_nobody_else(crew, office):
    await office.command(f"/budget {REQUEST * 5} tokens per issue")
    crew.cast.builder = lambda r: for_ever(r) if scripts.wish_of(r) == "alpha" else scripts.builder(r)
    await office.command("/new Add alpha\nplease add alpha")
    await office.command(f"/budget {REQUEST * 7} tokens for #1")
    await office.command("/assign 1 builder")
    await crew.start()
    assert (await parked(crew)).card.title == "#1 has used 770 tokens of 770 tokens"
    await office.command("/budget tokens off per issue")
    await office.command("/budget 1 turn a week for ceo")
    await crew.to_card("beta")
    await crew.say("ping-1")
    await crew.ask("budget", "ceo has used 1 turn of 1 turn this week")
    by_issue = {line.name: line.requests for line in await cost_reports.ledger(crew.workspace, "issue", 1)}
    assert by_issue.keys() == {"#1 Add alpha", "#2 Add beta", "no issue"} and by_issue["#1 Add alpha"] == 7


async def test_a_turn_that_is_left_paused_at_its_own_limit_goes_on_when_it_is_resumed(crew, office):
    await office.command(f"/budget {REQUEST * 2} tokens per turn")
    crew.cast.ceo = for_ever
    await crew.start()
    await crew.say("go")
    await crew.answer(await parked(crew, "limit"), "raise")
    await crew.answer(await parked(crew, "limit"), "leave paused")
    await looked_at(crew)
    assert len(crew.model.requests) == 4
    crew.cast.ceo = lambda request: "Finished"
    await office.command("/resume ceo")
    await crew.heard("Finished")


class Unasked:
    """An engine that never stops at the gate."""

    def __init__(self, usage):
        self.usage, self.requests, self.turns = usage, 0, 0

    async def run(self, brief):
        self.turns += 1
        await brief.turn.read_mail()
        while self.usage:
            self.requests += 1
            yield Step(usage=self.usage)
        await asyncio.Future()


@pytest.mark.parametrize("reports", [True, False])
async def test_an_engine_that_does_not_ask_is_held_by_its_usage_or_else_by_minutes(
    crew, office, clock, monkeypatch, reports
):
    engine = Unasked(Usage("any", 100, 10, usd=0) if reports else None)
    monkeypatch.setattr(Engines, "_claude", lambda self: engine)
    monkeypatch.setitem(capabilities.BY_ENGINE, "claude", Capabilities(has_own_tools=True, passes_gate=False))
    monkeypatch.setattr(engine_limits, "LOOK_SECONDS", 0.05)
    await office.command(f"/budget {REQUEST * 3} tokens a day")
    await crew.start(engine="claude")
    await crew.say("go")
    if not reports:
        await eventually(lambda: engine.turns)
        clock.advance(minutes=61)
    ask = await parked(crew, "budget" if reports else "limit")
    await looked_at(crew)
    assert (engine.turns, engine.requests) == (1, 3 * reports)
    assert ("330 tokens today" if reports else "of 60 minutes in one turn") in ask.card.title


async def test_the_hours_after_a_kill_are_not_counted_as_minutes(crew, office, clock, hold):
    await office.command("/budget 30 minutes a week")
    crew.cast.ceo = scripts.in_order(lambda request: hold.wait() and "Late", scripts.ceo)
    await crew.start()
    await crew.say("ping-1")
    await eventually(lambda: crew.model.requests)
    await crew.stop()
    clock.advance(hours=8)
    await crew.start()
    await crew.heard("ping-1")


async def test_a_subscription_costs_nothing_and_its_tokens_still_stop_it(crew, office, subscription):
    await office.command(f"/budget {REQUEST * 2} tokens")
    crew.cast.ceo = for_ever
    await crew.start(engine="claude")
    await crew.say("go")
    await parked(crew)
    assert "2 requests, 200 tokens in, 20 out; no charge" in await office.command("/cost")


async def test_background_work_leaves_part_of_a_window_and_a_person_is_still_answered(
    crew, office, clock, subscription
):
    clock.set(f"{datetime.now(UTC):%F %T}")  # Claude Code has the real time, and disbelieves a far-off reset
    resets = int((reset := clock.now() + timedelta(hours=5)).timestamp())

    def filling(request):
        figures = {"status": "allowed", "5h-utilization": 0.5 + len(crew.model.requests) / 10, "5h-reset": resets}
        crew.model.headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in figures.items()}
        return for_ever(request)

    crew.cast.scout = filling
    await office.use("ceo", "spawn_agent", role="scout", task="Look around")
    await crew.start(engine="claude")
    notice = await crew.heard("five-hour window of claude is 70% full")
    assert f"at {reset:%H:%M}" in notice.text and len(crew.model.requests) == 2
    await crew.say("ping-1")
    await crew.heard("ping-1")
    assert "claude, five-hour: 70%" in await office.command("/budget") and len(await crew.events("notice")) == 1
    crew.cast.scout = lambda request: "Found it"
    clock.advance(hours=5, minutes=1)
    await looked_at(crew, "scout-1")
    await eventually(lambda: Turn.count().where(Turn.outcome == "answered", Turn.answer == "Found it"))


async def test_a_new_workspace_says_its_limits_and_an_unknown_price_is_never_zero(crew, office):
    brief = await budget_reports.in_brief(crew.workspace)
    assert "$20, 50 million tokens or 1,000 turns per day; 60 minutes per turn" in brief
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("ping-1")
    shown = await office.command("/budget") + await office.command("/cost by day")
    assert "an unknown part of $20" in shown and "2031-01-08: 1 request" in shown and "cost unknown" in shown
    assert "$0" not in shown


async def test_only_an_owner_sets_or_raises_a_budget(crew, office):
    await people.seat(bob := await Person.add(name="Bob"), crew.workspace, "approver")
    await office.command("/budget 0 turns")
    for command in ("/budget $500", "/budget raise", "/budget share 100"):
        with pytest.raises(Refusal, match="owner role"):
            await office.command(command, bob)
    await crew.start()
    await crew.say("ping-1")
    with pytest.raises(Refusal, match="That limit is 0"):
        await crew.answer(await parked(crew), "raise")
    assert crew.model.requests == []


@pytest.mark.parametrize(
    ("said", "scope", "wanted"),
    [
        ("5 dollars a day", Scope(), {"usd": 5}),
        ("$2.50/week", Scope("week"), {"usd": 2.5}),
        ("2,50$ daily.", Scope(), {"usd": 2.5}),
        ("1,000,000 tokens and 40 turns monthly", Scope("month"), {"tokens": 10**6, "turns": 40}),
        ("builder-2 1.5m tokens per turn", Scope("turn", "builder-2"), {"tokens": 1_500_000}),
        ("set --tokens 200k --turns 30 --per day --agent ceo", Scope("day", "ceo"), {"tokens": 200_000, "turns": 30}),
        ("2 hours a day for tech lead", Scope("day", "tech lead"), {"minutes": 120}),
        ("$3 per issue", Scope("issue"), {"usd": 3}),
        ("issue 12 $3", Scope("issue", issue=12), {"usd": 3}),
        ("no tokens a day", Scope(), {"tokens": None}),
        ("off per turn", Scope("turn"), {"usd": None, "tokens": None, "turns": None, "minutes": None}),
    ],
)
def test_a_budget_is_understood_as_people_type_it(said, scope, wanted):
    assert understood(said) == (scope, wanted)


@pytest.mark.parametrize("said", ["5", "-5 dollars", "1.5 turns", "1.2.3 usd", "$9999999999999999", "lots"])
def test_what_is_not_a_budget_is_refused(said):
    with pytest.raises(Refusal):
        understood(said)


def test_prices_follow_the_server_and_the_cache_and_a_local_model_has_none():
    plain = price_list.list_price(Usage("claude-sonnet-4-5", 1_000_000, 0))
    assert price_list.list_price(Usage("claude-sonnet-4-5", 1_000_000, 0, 1_000_000)) == pytest.approx(plain / 10)
    assert price_list.list_price(Usage("anthropic/claude-sonnet-4.5", 100, 10, server="https://openrouter.ai/api/v1"))
    assert price_list.list_price(Usage("deepseek-r1:8b", 100, 10, server="http://127.0.0.1:1/v1")) is None
