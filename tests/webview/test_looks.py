"""Pages fit small screens and large text, forms read what people mean, and a viewer is offered only what it may do."""

import logging

from playwright.async_api import expect

from core.team.limits import budgets
from core.team.workspace.people import Person

LINES = """(element) => {
    const text = new Range();
    text.selectNodeContents([...element.childNodes].find((each) => each.nodeType === Node.TEXT_NODE));
    return text.getClientRects().length;
}"""
SPILLS = """(card) => [...card.querySelectorAll(".doing > *, .figures > *")]
    .some((each) => each.getBoundingClientRect().right > card.getBoundingClientRect().right)"""


async def test_names_headings_and_cards_fit_and_a_line_is_large_enough_to_tap(web, browser, crew, office):
    await office.hire_team()
    await web.admit("Bartholomew", "approver")
    await crew.start()
    await crew.to_card("alpha")
    await office.command("/pause")
    for number, title in enumerate(("Mugs", "Plates", "Forks"), 2):
        await office.command(f"/new {title}")
        await office.command(f"/assign {number} backend")
    tab = await browser.open(await web.link(), viewport={"width": 260, "height": 560})  # a phone's, with text at 150%

    await tab.go(f"{web.base}/settings/people")
    assert await tab.page.locator(".rows .grow", has_text="Bartholomew").evaluate(LINES) == 1
    await tab.picture("narrow-people")
    await tab.go(f"{web.base}/team")
    await tab.shows("Backend", ".agent[data-name=backend] small")
    await tab.picture("narrow-team")
    assert not await tab.page.locator(".agent[data-name=backend]").evaluate(SPILLS)
    assert await tab.page.evaluate("document.documentElement.scrollWidth") == 260
    await expect(tab.page.get_by_role("button", name="More")).to_be_in_viewport(ratio=1)
    await tab.go(f"{web.base}/issues/1/diff")
    assert (await tab.page.locator(".line.added button").bounding_box())["height"] >= 32

    desk = await browser.open(await web.link(), "desktop", viewport={"width": 1024, "height": 768})
    await desk.go(f"{web.base}/issues")
    await desk.picture("narrow-board")
    assert await desk.page.locator("#column-backlog").evaluate(LINES) == 1
    assert await desk.faults() == []


async def test_amounts_and_times_are_read_as_meant_and_stopping_logs_nothing(web, browser, crew, office, caplog):
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/costs/budgets")
    await tab.press("New budget")
    await tab.fill(per="week", tokens="1.000", usd="1.000")
    await tab.press("Set it")
    await tab.shows("can be read in two ways", "#toast")
    await tab.fill(usd="")
    await tab.press("Set it")
    await tab.shows("1,000 tokens per week", "#toast")
    assert (await budgets.of(crew.workspace))[-1].tokens == 1000

    await tab.go(f"{web.base}/settings/clock")
    await tab.fill(quiet_from="22:00", quiet_until="22:00")
    await tab.press("Save")
    await tab.shows("give two different times", "#toast")
    assert (await Person.get(crew.owner.id)).quiet_from == ""

    viewer = await web.admit("Vi", "viewer")
    offered = await office.command("/help", viewer)
    assert offered.startswith("As a viewer") and "/issues:" in offered
    assert not any(each in offered for each in ("/btw", "/pause", "/resume", "/stop"))
    assert "/pause:" in await office.command("/help")
    await tab.page.goto(await web.link(viewer))
    await tab.is_live()
    await tab.go(f"{web.base}/chat")
    await tab.shows("You are a viewer", "#log")
    await web.restart()
    assert [each for each in caplog.records if each.name.startswith("uvicorn") and each.levelno >= logging.ERROR] == []
