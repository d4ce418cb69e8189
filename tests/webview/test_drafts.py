"""What is typed stays until it is sent or abandoned, belongs to one thing, and is sent once."""

from playwright.async_api import expect

from core.control.reports import web_conversation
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

    async def lose_the_answer(route):
        await route.fetch()
        await route.abort()

    async def send_twice(page, route, between):
        await tab.go(f"{web.base}/{page}")
        await tab.page.route(f"**/{route}", lose_the_answer, times=1)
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
