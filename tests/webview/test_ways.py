"""Whatever there is can be found again, and taken away after a question."""

import pytest
from playwright.async_api import expect

from core.base.system.refusal import Refusal
from core.control.actions.admin import workspace_acts
from core.control.actions.agents import agent_hire, role_acts
from core.control.actions.agents.role_acts import RoleEdit
from core.control.actions.knowledge import index_acts, wiki_acts
from core.control.actions.messages import person_messages
from core.knowledge.memory import entries
from core.knowledge.wiki import pages
from core.team.agents import agents
from core.team.limits import budgets
from core.team.messages import asks, questions
from core.team.messages.cards import Form, Question
from core.team.workspace import events, pairing_codes, people, threads, web_keys, workspaces


async def test_chat_keeps_what_was_answered_follows_a_build_and_takes_back_a_drop(web, browser, crew, office):
    thread = await threads.own(crew.owner, crew.workspace)
    for number in range(120):
        await events.emit(thread.id, "notice", f"News {number}.")
    card = questions.card_for(Form("ceo", (Question("Which colour?", ("Red", "Blue")),)))
    await asks.raise_ask(crew.workspace, thread.id, "question", card, agent=(await crew.agent("ceo")).id)
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/chat")
    await tab.press("Blue")
    await tab.shows("Which colour? → Blue", ".answered")
    await tab.press("Earlier")
    await expect(tab.page.locator(".aside")).to_have_text([f"News {number}." for number in range(20)])
    await tab.press("Latest")

    crew.cast.builder = lambda request: "I would rather not."
    await crew.start()
    await person_messages.say(crew.owner, thread, "please add alpha")
    await tab.shows("with builder-1 (stuck)", "#under-way")
    await tab.press("Drop it")
    await tab.press("Reopen")
    await tab.shows("Reopened #1 Add alpha", "#toast")
    await tab.press(tab.page.locator("#under-way a"))
    await tab.shows("Reopened.", ".timeline")
    tab.assert_clean()


async def test_a_search_leads_to_what_it_found_and_back(web, browser, crew, office):
    who = crew.owner, crew.workspace
    for command in ("/new Gift cards", "/set 1 cancelled Not now", "/new Mugs", "/assign 2 builder"):
        await office.command(command)
    for number in range(101):
        await entries.add(crew.workspace, "decision", f"Rule {number}.")
    for body in ("A month.", "A week."):
        await wiki_acts.save(*who, "Refunds", body)
    crew.repository.commit({"prices.py": "\n" * 400 + "def price_of(product):\n    return 1200\n"}, "Add prices")
    await index_acts.follow_sources(crew.settings.home, crew.workspace)

    tab = await browser.open(await web.link())
    await web_keys.sign_out_everywhere(crew.owner)
    await tab.page.goto(f"{web.root}{web.base}/issues?q=gift")
    await tab.page.get_by_label("The link").fill(await web.link())
    await tab.press("Sign in")
    await tab.press(tab.page.locator(".column.cancelled .ticket"))
    await tab.shows("Not now", ".lead")
    await tab.is_live()
    await tab.press("Back")
    await expect(tab.page.get_by_role("searchbox")).to_have_value("gift")
    await expect(tab.page.locator("#narrow [name=assignee] option")).to_have_text(["Anyone", "ceo", "builder-2"])

    await tab.go(f"{web.base}/kb?q=price_of")
    await tab.press(tab.page.locator("#results a", has_text="prices.py:401"))
    await expect(tab.page.locator(".found", has_text="def price_of")).to_be_in_viewport()
    await tab.go(f"{web.base}/kb/memory")
    await tab.press("Older")
    await expect(tab.page.locator("main .prose")).to_have_text(["Rule 0."])
    await tab.go(f"{web.base}/kb/page?title=Refunds")
    await tab.press(tab.page.get_by_text("Revision 1"))
    await tab.shows("A month.", ".paper")
    await tab.is_live()
    await tab.press("Restore")
    await tab.shows("Revision 1 is back", "#toast")
    assert (await pages.require(crew.workspace, "Refunds")).body == "A month."
    tab.assert_clean("status of 401")


async def test_invitations_devices_budgets_roles_and_workspaces_are_removed_after_a_question(
    web, browser, crew, office
):
    who = crew.owner, crew.workspace
    await role_acts.set_role(*who, "Writer", RoleEdit(kind="builder"))
    await office.hire("Writer")
    other = (await workspace_acts.create_workspace(crew.owner, "blog")).facts
    web.site.bots.append(lambda code: f"Telegram: https://t.me/shop_bot?start={code}")
    await browser.open(await web.link())
    tab = await browser.open(await web.link(), permissions=["clipboard-read", "clipboard-write"])
    asked = []
    tab.page.on("dialog", lambda question: asked.append(question.message))

    await tab.go(f"{web.base}/settings/people")
    await tab.press("Make a code")
    await tab.press("Copy the address")
    await tab.shows("Copied.", "#toast")
    address, _, code = (await tab.page.evaluate("navigator.clipboard.readText()")).partition("?start=")
    assert address == "https://t.me/shop_bot" and "As member" in await office.command("/invite list")
    await tab.press("Close")
    await tab.press("Withdraw")
    await tab.shows("Withdrew invitation", "#toast")
    with pytest.raises(Refusal, match="used or has expired"):
        await pairing_codes.redeem(code, "telegram", "99", "Eve")

    await tab.go(f"{web.base}/settings/keys")
    first, second = [key.name for key in await web_keys.of(crew.owner)]
    assert first.startswith("Chrome on ") and second == f"{first} (2)"
    await tab.press(tab.page.get_by_role("button", name="Sign out").first)
    await expect(tab.page.get_by_role("button", name="Sign out")).to_have_count(1)

    await tab.go(f"{web.base}/costs/budgets")
    await tab.press(tab.page.get_by_text("Change", exact=True).first)
    await tab.press("Remove the budget")
    await tab.shows("no limit per day", "#toast")
    assert [each.per for each in await budgets.of(crew.workspace)] == ["turn"]

    await tab.go(f"{web.base}/settings/roster")
    await tab.press(tab.page.locator("summary", has_text="Writer"))
    await tab.press("Remove the role")
    await tab.shows("Retire the agents of Writer first: writer", "#toast")
    await agent_hire.retire(*who, "writer")
    await tab.press("Remove the role")
    await tab.shows("Writer is off the roster", "#toast")
    with pytest.raises(Refusal, match="no longer on the roster"):
        await agent_hire.rehire(*who, "writer")
    assert "writer" in await office.command("/team --all")
    await role_acts.set_role(*who, "Writer", RoleEdit(kind="scout"))
    assert (await agents.role_named(crew.workspace, "Writer")).kind == "scout"

    await tab.go(f"/w/{other.id}/settings/workspaces")
    await tab.press("Remove blog")
    await tab.page.wait_for_url(f"**{web.base}/team")
    await workspace_acts.create_workspace(crew.owner, "blog")
    assert other.id not in [each.id for each in [*await workspaces.every(), *await people.workspaces_of(crew.owner)]]
    assert len(asked) == 6
    tab.assert_clean("status of 400", "status of 403")
