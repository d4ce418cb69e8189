"""A save that meets something which is there already loses neither."""

import pytest
from playwright.async_api import expect

from core.base.system.refusal import Refusal
from core.control.actions.agents import agent_edit
from core.control.actions.agents.agent_edit import Change
from core.control.actions.knowledge import memory_acts, wiki_acts
from core.knowledge.memory import entries
from core.knowledge.wiki import pages
from core.team.limits import budget_cards, budgets
from core.team.workspace.sources import Source
from core.work.issues import goals


async def test_something_new_never_takes_the_place_of_its_twin_unasked(web, browser, crew, office):
    await office.command("/new Gift cards")
    await office.command("/goals add Spring\nCodes work.")
    await office.command("/memory objectives Sell mugs.")
    await wiki_acts.save(crew.owner, crew.workspace, "Refunds", "Within a month.")
    tab = await browser.open(await web.link())

    for way, number in (("Add to #1", 1), ("File it anyway", 2)):
        await tab.go(f"{web.base}/issues")
        await tab.press("New issue")
        await tab.fill(title="gift card", description="In three sizes.", priority="high", assignee="ceo")
        await tab.press("File it")
        await tab.shows("That is #1 Gift cards, which is already open", ".clash")
        await tab.press(way)
        await tab.shows(f"#{number}", "#toast")
        await tab.shows("In three sizes.", "main .issue")
        issue = await office.issue(number)
        assert (issue.priority, issue.assignee) == ("high", (await crew.agent("ceo")).id)
    assert "Filed #3" in await office.command("/new --anyway Gift cards")

    await tab.go(f"{web.base}/goals")
    await tab.press("New goal")
    await tab.fill(title="spring", criteria="Other words.")
    await tab.press("Set it")
    await tab.shows("is open already, with other criteria", "#toast")
    await tab.fill(criteria="", link="1")
    await tab.press("Set it")
    await tab.shows("That goal is open already.", "#toast")
    assert (await goals.numbered(crew.workspace, 1)).criteria == "Codes work."
    await office.command("/goals add Summer")
    with pytest.raises(Refusal, match=r"#1 belongs to Goal 1 \(Spring\)"):
        await office.command("/goals 2 link 1", await web.admit("Bob", "member"))

    await tab.go(f"{web.base}/kb/edit")
    await tab.fill(title="refunds", body="Never in cash.")
    for _ in range(2):
        async with tab.page.expect_response(lambda answer: answer.status == 409):
            await tab.press("Save")
    await tab.press("Add to that page")
    await tab.shows("Never in cash.", "main .paper")
    assert (await pages.require(crew.workspace, "Refunds")).body == "Within a month.\n\nNever in cash."

    await tab.go(f"{web.base}/kb/memory")
    await tab.press("Remember")
    await tab.fill(kind="objectives", text="Sell plates.")
    await tab.press("Remember it")
    await tab.press("Add to that")
    await tab.shows("Sell mugs. Sell plates.", "#toast")
    assert "is now Journal" in await office.command("/memory objectives Rest.")
    assert "Sell plates." in (await entries.latest(crew.workspace, ["journal"]))[-1].text

    await office.command("/budget $5 a day")
    await tab.go(f"{web.base}/costs/budgets")
    await tab.press("New budget")
    await tab.fill(usd="50")
    await tab.press("Set it")
    await tab.shows("has a limit of $5 per day already", ".clash")
    assert (await budgets.of(crew.workspace))[0].usd == 5
    await tab.press("Replace that")
    await tab.shows("may now use $50", "#toast")
    tab.assert_clean("status of 409")


async def test_the_second_of_two_people_sees_what_the_first_saved_before_replacing_it(web, browser, crew):
    who = crew.owner, crew.workspace
    memory = (await memory_acts.add(*who, "decision", "Cents.")).facts
    tab = await browser.open(await web.link(await web.admit("Bob", "approver")))

    await tab.go(f"{web.base}/kb/memory")
    await tab.press(tab.page.get_by_text("Change", exact=True))
    await tab.fill(text="Whole cents.")
    await memory_acts.correct(*who, memory.id, "Cents, never floats.")
    await tab.press("Save")
    await tab.shows("Cents, never floats.", ".form-note pre")
    assert (await entries.numbered(crew.workspace, memory.id)).text == "Cents, never floats."
    await tab.press("Save")
    await tab.shows("Whole cents.", "main .prose")

    await tab.go(f"{web.base}/team/ceo?tab=profile")
    await tab.fill(charter="Be brief.")
    await agent_edit.change(*who, "ceo", Change(name="boss", charter="Be kind."))
    await tab.reload()
    await expect(tab.page.locator("[name=charter]")).to_have_value("Be brief.")
    await tab.press("Save")
    await tab.shows("Be kind.", ".form-note pre")
    assert (await crew.agent("boss")).charter == "Be kind."
    await tab.press("Save")
    await tab.shows("holds from its next turn", "#toast")
    assert (await crew.agent("boss")).charter == "Be brief."
    tab.assert_clean()


async def test_each_field_is_saved_or_refused_and_changes_no_other(web, browser, crew, office):
    await office.command("/new Taxes")
    await office.command("/set 1 blocked No tables yet")
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/issues/1")
    await tab.press("Edit")
    await tab.fill(priority="high", reason="They come on Monday")
    await tab.press("Save")
    await tab.shows("They come on Monday", ".lead")

    crew.repository.git("branch", "next")
    await office.command("/set 1 cancelled Not now")
    await tab.go(f"{web.base}/settings/sources")
    for branch, news in (("", "Changes need a branch"), (" next ", "Saved the settings")):
        await tab.fill(branch=branch)
        await tab.press("Save")
        await tab.shows(news, "#toast")
    assert (await Source.get(crew.source.id)).branch == "next"

    daily = (await budgets.of(crew.workspace))[0]
    use = await budgets.budget_use(await budgets.bearing_on(crew.workspace, None, None), daily, None)
    await budget_cards.raise_to(await budgets.stored(use.spell), {"turns": 2})
    await tab.go(f"{web.base}/costs/budgets")
    await tab.press(tab.page.get_by_text("Change", exact=True).first)
    await tab.fill(usd="30")
    await tab.press(tab.page.get_by_role("button", name="Save"))
    await tab.shows("of $30", "main")
    await tab.shows("of 2,000 turns", "main")
    assert "takes the place of the raised one" in await office.command("/budget 1500 turns a day")
    tab.assert_clean("status of 400")
