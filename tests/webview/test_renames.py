"""What refers to an agent, an epic or a page still does after a rename, and can be changed."""

from playwright.async_api import expect

from core.control.actions.agents import agent_edit
from core.control.actions.agents.agent_edit import Change
from core.team.automation import schedules


async def test_a_routine_asks_only_what_applies_and_keeps_its_webhook_through_changes(web, browser, crew, office):
    await office.hire_team()
    tab = await browser.open(await web.link())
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
