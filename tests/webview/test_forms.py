"""What is typed into a form is saved, or else kept with the reason."""

from playwright.async_api import expect

from core.control.actions.agents import role_acts
from core.control.actions.agents.role_acts import RoleEdit
from core.control.actions.issues import issue_edit
from core.control.actions.issues.issue_edit import Edit
from core.team.agents import agents, audiences
from core.team.workspace.sources import Source


async def test_a_setting_saved_from_the_keyboard_can_be_put_back(web, browser, crew):
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/settings/sources")
    field = tab.page.get_by_label("Protected paths")
    for paths in ("migrations", ""):
        await field.fill(paths)
        await field.press("Enter")
        await expect(field).to_have_attribute("value", paths)
        assert (await Source.get(crew.source.id)).protected == paths
    await expect(field).to_be_focused()
    assert (await tab.page.get_by_text("Environment", exact=True).bounding_box())["height"] >= 40
    tab.assert_clean()


async def test_an_edit_that_met_another_is_kept_and_can_be_saved_knowingly(web, browser, crew, office):
    await (await web.program()).post(f"{web.api}/issues", json={"title": "Ours"})
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/issues/1")
    await tab.press("Edit")
    await tab.page.get_by_label("Description").fill("Typed with a thumb.")
    await tab.page.get_by_label("After issues").fill("9")
    await issue_edit.edit(crew.owner, crew.workspace, 1, Edit(priority="high"))

    await tab.press("Save")
    await tab.shows("Somebody edited this issue", "#toast")
    assert (await office.issue(1)).description == ""
    await tab.press("Save")
    await tab.shows("There is no issue #9", "#toast")
    await tab.page.get_by_label("After issues").fill("")
    await tab.press("Save")
    await tab.shows("Typed with a thumb.", ".lead")
    assert (await office.issue(1)).priority == "high"
    tab.assert_clean("status of 400")


async def test_a_further_role_never_overwrites_one_of_the_same_name(web, browser, crew):
    await role_acts.set_role(crew.owner, crew.workspace, "Frontend", RoleEdit(instructions="Use our widgets."))
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/settings/roster")
    for name, news in (("frontend", "already has Frontend"), ("Mobile", "Mobile is on the roster")):
        await tab.page.locator("#new-role [name=name]").fill(name)
        await tab.press("Add")
        await tab.shows(news, "#toast")
    assert (await agents.role_named(crew.workspace, "Frontend")).instructions == "Use our widgets."


async def test_what_is_typed_while_a_message_is_on_its_way_stays(web, browser):
    tab = await browser.open(await web.link())
    await tab.press("Chat")
    box = tab.page.get_by_label("Message ceo")

    async def type_meanwhile(route):
        await box.fill("first second")
        await route.continue_()

    await tab.page.route(f"**{await tab.page.locator('form.composer').get_attribute('action')}", type_meanwhile)
    await box.fill("first")
    await tab.press("Send")
    await expect(box).to_have_value("second")


async def test_an_audience_is_granted_and_revoked_at_a_desk_and_a_model_is_priced(web, browser, crew, office):
    await office.hire_team()
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/team/backend?tab=profile")
    await tab.press(tab.page.get_by_text("Grant one"))
    await tab.press("Grant")
    await tab.shows("backend has an audience with person", "#toast")
    assert await audiences.of(await crew.agent("backend")) == ["person"]
    await tab.press("Revoke")
    await tab.shows("only along its reporting chain")

    await tab.go(f"{web.base}/costs/budgets")
    await tab.press(tab.page.get_by_text("Set a price"))
    for name, value in {"model": "acme/coder", "input": "0,15", "output": "2"}.items():
        await tab.page.locator(f"#new-price [name={name}]").fill(value)
    await tab.press("Set the price")
    await tab.shows("$0.15 in, $2 out")
    await tab.press("Remove")
    await tab.shows("has a known price")
    tab.assert_clean()


async def test_a_folder_name_that_is_too_long_is_refused(web):
    answer = await (await web.program()).post(f"{web.api}/sources", json={"folder": "/" + "a" * 5000})
    assert 400 <= answer.status_code < 500 and "There is no folder" in answer.text
