"""What refers to an agent, an epic or a page still does after a rename, and can be changed."""

import pytest
from playwright.async_api import expect

from core.base.system.refusal import Refusal
from core.control.actions.agents import agent_edit
from core.control.actions.agents.agent_edit import Change
from core.control.actions.knowledge import wiki_acts
from core.knowledge.wiki import pages
from core.team.automation import schedules
from core.team.messages import mail
from core.work.issues import record, screenshots

NOTE_LABELS = """
    window.labels = new Set();
    CanvasRenderingContext2D.prototype.fillText = (text) => labels.add(text);"""


async def test_a_routine_asks_only_what_applies_and_keeps_its_webhook_through_changes(web, browser, crew, office):
    await office.hire_team()
    tab = await browser.open(await web.link(), permissions=["clipboard-read", "clipboard-write"])
    await tab.go(f"{web.base}/schedules")
    sheet = tab.page.locator("dialog[open]")

    await tab.press("Routine")
    assert "code-reviewer" not in await sheet.locator("[name=who] option").all_inner_texts()
    await tab.fill(title="Look into {{text}}", hook="post", who="tech-lead")
    await expect(sheet.locator("[name=cron]")).to_be_hidden()
    await tab.press("Set it")
    await tab.shows("shown only now", "#sheet")
    secret = await sheet.locator("code, pre").last.inner_text()
    await tab.press("Close")
    path = (await schedules.numbered(crew.workspace, 1)).hook_path
    await tab.press(tab.page.locator("#schedule-1").get_by_role("button", name="Copy"))
    await tab.shows("Copied.", "#toast")
    assert await tab.page.evaluate("navigator.clipboard.readText()") == web.root + path

    await agent_edit.change(crew.owner, crew.workspace, "tech-lead", Change(name="lea"))
    await tab.shows("It files an issue for lea.", "#schedule-1")
    await tab.press("Edit")
    await tab.fill(title="Alert: {{text}}")
    await tab.picture("edit-routine")
    await tab.press("Save")
    await tab.shows("Alert: {{text}}", "#schedule-1")
    answer = await web.stranger(Authorization=f"Bearer {secret}").post(path, json={"text": "disk"})
    issue = await office.issue(1)
    assert (answer.status_code, issue.assignee) == (201, (await crew.agent("lea")).id) and "Alert" in issue.title

    await tab.press("Edit")
    await tab.fill(title="Tidy up", hook="", cron="0 3 * * *")
    await tab.press("Save")
    await tab.shows("Next:", "#schedule-1")
    assert (await web.stranger(Authorization=f"Bearer {secret}").post(path, json={})).status_code == 401

    await tab.press("Heartbeat")
    await tab.fill(text="Say what is stuck")
    await tab.press("Set it")
    await tab.shows("It goes to ceo.", "#schedule-2")
    tab.assert_clean()


async def test_an_open_desk_and_its_draft_follow_their_agent_through_renames(web, browser, crew, office):
    await office.hire_team()

    async def rename(name, to):
        await agent_edit.change(crew.owner, crew.workspace, name, Change(name=to))

    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/team/backend")
    await tab.fill(text="Use cents.")
    await rename("backend", "bob")
    await tab.shows("bob", "h1")
    await tab.press("Send")
    await tab.shows("Use cents.", ".bubble.own")
    assert "Use cents." in [each.body for each in await mail.waiting((await crew.agent("bob")).id)]

    await tab.fill(text="And round down.")
    await tab.go(f"{web.base}/issues")
    await rename("bob", "robert")
    await tab.go(f"{web.base}/team/backend")
    assert tab.page.url.endswith("/team/robert")
    await expect(tab.page.locator(".composer textarea")).to_have_value("And round down.")
    with pytest.raises(Refusal, match="bob is now called robert"):
        await office.command("/stop bob")

    await rename("frontend", "bob")
    await tab.go(f"{web.base}/team/bob")
    await tab.shows("Frontend", ".top")
    await rename("bob", "fred")
    await tab.shows("fred", "h1")
    tab.assert_clean()


async def test_an_open_page_and_its_draft_follow_a_rename(web, browser, crew):
    who = crew.owner, crew.workspace
    await wiki_acts.save(*who, "Refunds", "A month.")
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/kb/page?title=Refunds")
    await wiki_acts.rename(*who, "Refunds", "Returns")
    await tab.shows("Returns", "h1")

    await tab.press("Edit")
    await tab.shows("Markdown", ".top")
    await tab.is_live()
    await tab.fill(body="A week.")
    await wiki_acts.rename(*who, "Returns", "Money back")
    await tab.reload()
    await expect(tab.page.get_by_label("Text")).to_have_value("A week.")
    await wiki_acts.rename(*who, "Money back", "Q&A")
    await tab.shows("Q&A", "h1")
    await tab.press("Save")
    await tab.shows("A week.", ".paper")
    assert [each.title for each in await pages.listing(crew.workspace)] == ["Q&A"]
    await tab.go(f"{web.base}/kb/revision?title=Refunds&number=1")
    await tab.shows("A month.", ".paper")
    tab.assert_clean("status of 409")


async def test_an_issue_that_its_last_part_has_left_can_be_built(web, browser, crew, office):
    for title in ("Mugs", "Plates"):
        await office.command(f"/new {title}")
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/issues/2")
    for parent, is_epic in (("1", True), ("", False)):
        await tab.press("Edit")
        await tab.fill(parent=parent)
        await tab.press("Save")
        await expect(tab.page.locator(".facts dt", has_text="Epic")).to_have_count(int(is_epic))
        assert (await office.issue(1)).epic == is_epic
    await (await office.issue(2)).change(epic=True)
    for number in (1, 2):
        assert f"builder-{number}" in await office.command(f"/assign {number} builder")


async def test_links_lead_where_they_did_and_titles_and_rules_are_read_as_meant(web, browser, crew, office):
    where = crew.owner, crew.workspace
    await office.use("ceo", "record_decision", decision="Prices are in cents.")
    links = "[[Old]] [[Decision 1]] [[C# notes]] [[C# notes#Setup]] [[Nowhere]]"
    for title, body in (("Old", "First"), ("C# notes", "# Setup"), ("Home", f"---\nRead this first.\n---\n{links}")):
        await wiki_acts.save(*where, title, body)
    await wiki_acts.save(*where, "Home", "Nothing")
    await wiki_acts.rename(*where, "Old", "CI/CD plan")
    await wiki_acts.save(*where, "Old", "Another")
    with pytest.raises(Refusal, match="No link could lead"):
        await wiki_acts.save(*where, "/", "Root")

    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/kb/revision?title=Home&number=1")
    await tab.press(tab.page.get_by_role("button", name="Restore"))
    await tab.shows("Read this first.", ".paper:has(.missing)")
    await expect(tab.page.locator(".wikilink")).to_have_text(["CI/CD plan", "Decision 1", *["C# notes"] * 2, "Nowhere"])
    await expect(tab.page.locator(".missing")).to_have_text(["Nowhere"])
    await tab.press("C# notes")
    await tab.shows("Home", "[aria-labelledby=backlinks]")

    await tab.page.add_init_script(NOTE_LABELS)
    await tab.go(f"{web.base}/kb/graph")
    await tab.page.wait_for_function("() => window.labels.has('CI/CD plan')")
    tab.assert_clean()


async def test_a_card_keeps_the_pictures_of_an_agent_that_is_renamed(crew, office):
    await office.command("/new Mugs")
    issue = await office.issue(1)
    for name, by_agent in (("ceo", True), ("Ann", False)):
        await record.add(issue, f"/files/{name}.png", name, "attachment", by_agent=by_agent)
    await agent_edit.change(crew.owner, crew.workspace, "ceo", Change(name="Ann"))
    assert [each.name for each in await screenshots.of(issue)] == ["ceo.png"]
