"""What a page says of an agent, a budget, a goal or a card is so, and it says what lets idle work go on."""

import shutil
from datetime import UTC, datetime

from playwright.async_api import expect

from core.base.system.settings import with_values
from core.control.actions.agents import role_acts
from core.control.actions.issues import issue_edit
from core.control.actions.issues.issue_edit import Edit
from core.knowledge.memory import entries
from core.team.agents.workers import Worker
from core.team.messages import asks, questions
from core.team.messages.cards import Form, Question
from core.team.workspace import web_keys
from core.team.workspace.people import Person
from tests.core.control.steps.test_merge_all import card_for, queued
from tests.core.team.limits.test_budgets import REQUEST, for_ever, parked
from tests.fakes.scripts import in_order, run, submit


async def test_parked_work_says_so_and_when_it_goes_on(web, browser, crew, office):
    await office.command(f"/budget {REQUEST} tokens a day")
    await office.command("/schedules add 0 9 1 1 * Report")
    crew.cast.ceo = for_ever
    await crew.start()
    await crew.say("go")
    await parked(crew)
    assert "ceo: parked. A budget is used up." in await office.command("/status")
    assert "is queued. A budget is used up." in await office.command("/schedules 1 run")

    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/team")
    await tab.shows("parked", ".agent")
    await tab.press(tab.page.locator(".agent"))
    await tab.shows("at 09:00", "#sheet .why")
    await tab.picture("parked")
    await tab.press("Budgets")
    await tab.shows("09:00", "#budget-day-None-None")

    await office.command("/pause")
    await office.command("/schedules routine 0 9 1 1 * Tidy up")
    await tab.go(f"{web.base}/schedules")
    await tab.press("Run now")
    await tab.shows("It waits until you resume shop.", "#toast")
    await tab.press("Watchdog")
    await tab.fill(kind="file", target="REAMDE.md")
    await tab.press("Set it")
    await tab.shows("nothing is at REAMDE.md yet. Did you mean README.md?", "#toast")


async def test_a_paused_builder_is_at_work_until_it_is_stopped_and_then_says_what_is_next(web, browser, crew, office):
    crew.cast.builder = in_order(lambda request: run(request, "sleep 600"))
    await crew.start()
    await crew.say("please add alpha")
    await crew.issue(step="building")
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/team/builder-1")
    await tab.shows("sleep 600", "#log")
    await office.command("/pause builder-1")
    await tab.shows("It is paused, and ends what it has begun", ".why")
    await tab.shows("working", ".top")
    await tab.press(tab.page.locator(".top").get_by_role("button", name="Stop"))
    await tab.shows("It waits until you resume builder-1.", ".why")
    await office.command("/resume builder-1")
    await tab.shows("stopped builder-1. Try again, on the card of #1", ".why")
    await tab.shows("stuck", ".top")
    await expect(tab.page.locator("#log use[href$=clock], #thinking")).to_have_count(0)
    await tab.picture("stopped")


async def test_an_agent_that_has_asked_says_so_and_an_undone_issue_does_not_read_as_merged(web, browser, crew, office):
    await crew.start()
    await crew.answer(await crew.to_card("alpha"), "merge")
    await crew.issue(1, status="done")
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/issues/1")
    await tab.press("Undo")
    await crew.answer(await crew.ask("merge", "Merge #2"), "merge")
    await tab.shows("Undone by #2", ".top")
    await tab.shows("Undone", ".facts")

    await crew.idle()
    ceo, card = await crew.agent("ceo"), questions.card_for(Form("ceo", (Question("Which colour?", ("Red",)),)))
    await asks.raise_ask(crew.workspace, ceo.thread, "question", card, agent=ceo.id)
    await tab.go(f"{web.base}/team/ceo")
    await tab.shows("It has asked a question", ".why")


async def test_a_card_counts_a_renamed_file_once_as_its_diff_does(web, browser, crew):
    crew.cast.builder = in_order(lambda request: run(request, "mv README.md READ.md; echo a > a.txt"), submit())
    await crew.start()
    card = (await crew.to_card("alpha")).card
    assert "2 files, +1 −0" in card.text and "• README.md → READ.md +0 −0" in card.text
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/issues/1/diff")
    await tab.shows("2 files", ".top")


async def test_a_card_warns_of_a_later_blocker_and_a_goal_counts_what_is_left_to_do(web, browser, crew, office):
    await card_for(crew, "Mugs")
    newest = await card_for(crew, "Plates")
    for title in ("Kiln", "Cutlery", "Forks", "Knives", "Spoons"):
        await office.command(f"/new {title}")
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/issues/1")
    await issue_edit.edit(crew.owner, crew.workspace, 1, Edit(blockers=[3]))
    await tab.shows("It is meant to come after #3, still open", ".ask")
    await crew.answer(newest, "all")
    assert await queued(crew) == [2]
    await issue_edit.edit(crew.owner, crew.workspace, 3, Edit(status="cancelled", reason="Not needed"))
    await expect(tab.page.locator(".ask")).not_to_contain_text("still open")

    for part in (5, 6, 7):
        await issue_edit.edit(crew.owner, crew.workspace, part, Edit(parent=4))
    await issue_edit.edit(crew.owner, crew.workspace, 5, Edit(status="done", reason="We have them"))
    await office.command("/goals add A full table")
    assert "1 of 3 issues done" in await office.command("/goals 1 link 3 4 6")
    await tab.go(f"{web.base}/goals")
    await tab.shows("1 of 3", "#goal-1")


async def test_settings_tell_what_is_missing_or_unused_and_the_browsers_zone_is_offered(web, browser, crew, tmp_path):
    crew.settings = with_values(crew.settings, {"codex_path": str(tmp_path / "none")})
    await web.restart()
    await role_acts.set_role(crew.owner, crew.workspace, "scout", role_acts.RoleEdit(engine="codex"), crew.settings)
    token = await web_keys.issue(crew.owner, "token", "ci")
    tab = await browser.open(await web.link(), timezone_id="Pacific/Chatham")
    await tab.go(f"{web.base}/settings/accounts")
    await tab.shows("not installed", "#account-codex")
    await tab.shows("ready", "#account-builtin")
    await tab.picture("zone-offer")
    assert await tab.faults() == []
    await tab.press("Use Chatham time")
    await expect(tab.page.locator("#zone-offer")).to_have_count(0)
    assert (await Person.get(crew.owner.id)).zone == "Pacific/Chatham"

    noon = datetime(2026, 1, 10, 12, tzinfo=UTC)
    await Worker.add(name="laptop", seen=noon)
    await (await entries.add(crew.workspace, "decision", "Cents.")).change(created=noon)
    await tab.go(f"{web.base}/settings/machines")
    await tab.shows("away since 11 Jan 01:45", "#machine-laptop")
    await tab.go(f"{web.base}/kb/memory")
    await tab.shows("2026-01-11", ".letter")

    await tab.go(f"{web.base}/settings/keys")
    await tab.shows("Never used", "[aria-labelledby=tokens]")
    await web.stranger(Authorization=f"Bearer {token}").get("/api/workspaces")
    await tab.reload()
    await tab.shows("Last used", "[aria-labelledby=tokens]")

    shutil.move(crew.repository.path, tmp_path / "away")
    await tab.go(f"{web.base}/sources")
    await expect(tab.page.locator(".banner.bad")).to_be_visible()
    await expect(tab.page.get_by_text("Nothing is uncommitted")).to_be_hidden()
