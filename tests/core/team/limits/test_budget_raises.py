"""Raise lifts what its card says, and nothing else."""

import pytest

from core.base.system.refusal import Refusal
from core.control.reports import budget_reports
from core.team.limits import budget_cards
from core.team.messages import asks
from tests.core.team.limits.test_budgets import REQUEST, for_ever, parked
from tests.waiting import eventually


async def in_force(crew):
    return {each.title: dict(each.raised_to or each.limits) for each in await budget_reports.of(crew.workspace)}


async def park_two_scouts(crew, office):
    async with office.turn("ceo") as ceo:
        for _ in range(2):
            await ceo("spawn_agent", role="scout", task="Look around")
    for name in ("scout-1", "scout-2"):
        await office.command(f"/budget {REQUEST} tokens a day for {name}")
    crew.cast.scout = for_ever
    await crew.start()
    for name in ("scout-1", "scout-2"):
        await crew.answer(await crew.ask("budget", name), "leave paused")
    await office.command("/pause")


@pytest.mark.parametrize(
    ("budget", "allows", "raised"),
    [
        (f"{REQUEST} tokens", "110 tokens more today.", {"tokens": 220, "turns": 1000}),
        ("50 tokens", "100 tokens more today.", {"tokens": 150, "turns": 1000}),
    ],
)
async def test_raise_adds_the_amounts_on_its_card_and_leaves_the_other_units(crew, office, budget, allows, raised):
    await office.command(f"/budget {budget} a day")
    crew.cast.ceo = for_ever
    await crew.start()
    await crew.say("go")
    ask = await parked(crew)
    await office.command("/pause")
    await crew.answer(ask, "raise")

    assert (await in_force(crew))["The team per day"] == {"usd": 20} | raised
    assert f"Raise allows {allows}" in ask.card.text


async def test_a_card_names_each_unit_that_is_spent(crew, office):
    await office.command(f"/budget {REQUEST} tokens and 1 turn a day")
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("ping-1")
    await crew.say("ping-2")
    ask = await parked(crew)
    assert "Raise allows 110 tokens and 1 turn more today." in ask.card.text
    await crew.answer(ask, "raise")
    await crew.heard("ping-2")
    assert (await in_force(crew))["The team per day"] == {"usd": 20, "tokens": 220, "turns": 2}


async def test_raise_on_one_budget_of_the_web_view_leaves_the_other_parked(crew, office, web, browser):
    await park_two_scouts(crew, office)
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/costs/budgets")
    second = tab.page.get_by_role("region", name="scout-2 per day")
    await tab.press(second.get_by_role("button", name="Raise"))
    await tab.shows("Raised", "#toast")

    now = await in_force(crew)
    assert [now[f"scout-{number} per day"]["tokens"] for number in (1, 2)] == [110, 220]
    await tab.shows("Raise allows 110 tokens more today.", "[aria-label='scout-1 per day']")


async def test_with_several_parked_a_raise_has_to_say_which(crew, office, web):
    await park_two_scouts(crew, office)
    first, _ = await budget_cards.parked_in(crew.workspace)
    client, address = await web.program(), f"{web.api}/budgets/raise"
    with pytest.raises(Refusal, match=rf"(?s)Several.*{first.id} for scout-\d \(110 tokens more today\)"):
        await office.command("/budget raise")
    assert "Several" in (await client.post(address)).json()["error"]
    assert "now allows" in (await client.post(address, json={"number": first.id, "allows": "$1"})).json()["error"]

    await office.command(f"/budget raise {first.id}")
    with pytest.raises(Refusal, match="No work is parked"):
        await office.command(f"/budget raise {first.id}")
    assert len(await budget_cards.parked_in(crew.workspace)) == 1
    assert (await client.post(address)).is_success and await budget_cards.parked_in(crew.workspace) == []

    await office.command("/resume")

    async def both_ask_again():
        return len(await asks.open_in(crew.workspace)) == 2

    await eventually(both_ask_again)
    await office.command("/pause")
    await office.command("/budget raise all")
    assert await asks.open_in(crew.workspace) == []
