"""What is typed stays until it is sent or abandoned, belongs to one thing, and is sent once."""

from playwright.async_api import expect

from core.control.actions.knowledge import wiki_acts
from core.control.reports import web_conversation
from core.knowledge.wiki import pages
from core.team.automation import schedules
from core.team.messages import asks
from core.team.workspace.workspaces import changing
from core.work.issues import record


async def test_a_draft_outlasts_a_reload_and_a_new_card_and_stays_with_its_own_form(web, browser, crew, office):
    await crew.start()
    ask = await crew.to_card("alpha")
    tab = await browser.open(await web.link())
    title = tab.page.locator("#edit-issue [name=title]")

    await tab.go(f"{web.base}/issues/1")
    await tab.press("Edit")
    await tab.fill(title="Abandoned")
    await tab.reload()
    await tab.press("Edit")
    await expect(title).to_have_value("Abandoned")
    await tab.press("Close")
    await tab.press("Edit")
    await tab.fill(priority="high")
    await tab.press("Save")
    await tab.shows("High", ".facts")
    assert (await office.issue(1)).title == "Add alpha"

    await tab.go(f"{web.base}/issues/1/diff")
    line, comment = tab.page.locator(".line.added code"), tab.page.get_by_label("For the builder")
    await tab.press(line)
    await comment.fill("Why this word?")
    await tab.press("Close")
    await tab.page.locator(".line.added button").evaluate("(number) => { number.textContent = 2; number.click(); }")
    await expect(comment).to_have_value("")
    await tab.reload()
    await tab.press(line)
    await expect(comment).to_have_value("Why this word?")
    await tab.press("Close")

    words = tab.page.locator(".ask textarea:visible")
    await tab.press(tab.page.locator(".ask .in-words summary").first)
    await words.fill("Use capitals.")
    await tab.reload()
    await expect(words).to_have_value("Use capitals.")
    async with changing(crew.workspace):
        await asks.withdraw([ask], "there is new work.")
        new = await asks.raise_ask(crew.workspace, ask.thread, "merge", ask.card, subject=ask.subject, issue=ask.issue)
    await expect(tab.page.locator(f".ask form[action*='/asks/{new.id}/'] textarea:visible")).to_have_value(
        "Use capitals."
    )

    await tab.page.goto(await web.link(await web.admit("Bob", "approver")))
    await tab.is_live()
    await tab.shows("Merge #1", ".ask")
    await expect(tab.page.locator("form[data-touched]")).to_have_count(0)
    tab.assert_clean()


async def test_what_is_sent_again_after_its_answer_was_lost_counts_once(web, browser, crew, office):
    await office.command("/new Ours")
    tab = await browser.open(await web.link())
    box = tab.page.locator(".composer textarea")

    async def send_twice(page, route, between):
        await tab.go(f"{web.base}/{page}")
        await tab.lose_answer_to(f"**/{route}")
        await box.fill("Once.")
        await tab.press("Send")
        await tab.shows("cannot be reached", "#toast")
        await between()
        await tab.reload()
        await expect(box).to_have_value("Once.")
        await tab.press("Send")
        await expect(box).to_have_value("")

    await send_twice("issues/1", "comments", tab.is_live)
    assert [note.text for note in await record.notes_on(await office.issue(1))] == ["Once."]
    await send_twice("chat", "messages", web.restart)
    assert len(await web_conversation.messages(crew.owner, crew.workspace, 10)) == 1

    await box.fill("Once.")
    await tab.press("Send")
    await expect(tab.page.locator(".bubble.own")).to_have_count(2)


async def test_an_edit_whose_answer_was_lost_is_no_conflict_with_itself_and_its_secret_still_comes(
    web, browser, crew, office
):
    await office.command("/new Ours")
    await office.command("/schedules routine 0 9 1 1 * Tidy up")
    await wiki_acts.save(crew.owner, crew.workspace, "Refunds", "A month.")
    tab = await browser.open(await web.link())

    async def save_twice(route, **values):
        await tab.fill(**values)
        await tab.lose_answer_to(f"**{web.api}/{route}")
        await tab.press("Save")
        await tab.shows("cannot be reached", "#toast")
        await tab.press("Save")

    await tab.go(f"{web.base}/issues/1")
    await tab.press("Edit")
    await save_twice("issues/1", title="Theirs")
    await tab.shows("#1 Theirs", "#toast")

    await tab.go(f"{web.base}/kb/edit?title=Refunds")
    await save_twice("kb/page", body="A week.")
    await tab.shows("A week.", ".paper")
    assert (await pages.require(crew.workspace, "Refunds")).revision == 2

    await tab.go(f"{web.base}/schedules")
    await tab.press("Edit")
    await save_twice("schedules/1", hook="post")
    await tab.shows("shown only now", "#sheet")
    await expect(tab.page.locator("#toast")).to_be_hidden()
    hook = web.stranger(Authorization=f"Bearer {await tab.page.locator('#sheet pre').inner_text()}")
    assert (await hook.post((await schedules.numbered(crew.workspace, 1)).hook_path, json={})).status_code == 201


async def test_cancel_in_the_editor_asks_before_it_discards(web, browser):
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/kb/edit")
    await tab.fill(title="Plan", body="An hour of work.")
    await tab.page.evaluate("() => { window.confirm = () => false; }")
    await tab.press("Cancel")
    await tab.reload()
    await expect(tab.page.get_by_label("Text")).to_have_value("An hour of work.")
    await tab.press("Cancel")
    await tab.shows("No pages yet")
    await tab.go(f"{web.base}/kb/edit")
    await expect(tab.page.get_by_label("Text")).to_have_value("")
