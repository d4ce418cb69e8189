"""Every page, full and empty. With SCREENSHOTS=folder it leaves a picture of each."""

import pytest

from tests.webview.showcase import Showcase
from webview.pages.frame import SECTIONS, SETTINGS

ALWAYS = {
    **{each.path: f"/{each.path}" for each in SECTIONS},
    "agent-ceo": "/team/ceo",
    "forge": "/costs/forge",
    "graph": "/kb/graph",
    "memory": "/kb/memory",
}
WHEN_FULL = {
    **{f"settings-{each.path}": f"/settings/{each.path}" for each in SETTINGS},
    "budgets": "/costs/budgets",
    "agent": "/team/backend",
    "profile": "/team/tech-lead?tab=profile",
    "list": "/issues?view=list",
    "issue": "/issues/1",
    "epic": "/issues/3",
    "diff": "/issues/1/diff",
    "uncommitted": "/sources/shop/diff",
    "search": "/kb?q=refund",
    "page": "/kb/page?title=Checkout",
    "missing": "/kb/page?title=Gift+cards",
    "editor": "/kb/edit?title=Checkout",
    "graph-chosen": "/kb/graph?title=Checkout",
}
SHEETS = {
    "menu": ("/team", "[data-name=backend]"),
    "hire": ("/team", ".dock .primary"),
    "new-issue": ("/issues", "[data-opens=new]"),
    "edit-issue": ("/issues/1", "[data-opens=edit]"),
    "routine": ("/schedules", "[data-opens=routine]"),
    "outside-mail": ("/hub", "[data-opens=write]"),
    "line-comment": ("/issues/1/diff", ".line.added >> nth=0"),
}


async def look_at(tab, web, pages, state):
    faults = {}
    for name, path in pages.items():
        await tab.go(web.base + path)
        if name.startswith("graph"):
            await tab.page.wait_for_selector("#graph[data-settled]")
        await tab.picture(f"{tab.device}-{state}-{name}")
        faults[name] = await tab.faults()
    return faults


@pytest.mark.timeout(900)  # it opens every page twice, which takes minutes on a busy machine
@pytest.mark.parametrize(("device", "scheme"), [("phone", "light"), ("desktop", "dark")])
async def test_every_page_is_accessible_fits_the_screen_and_logs_nothing(
    web, browser, crew, office, hold, device, scheme
):
    tab = await browser.open(await web.link(), device, color_scheme=scheme, reduced_motion="reduce")
    when_empty = await look_at(tab, web, ALWAYS, "empty")
    await Showcase(crew, office, hold).fill()
    when_full = await look_at(tab, web, ALWAYS | WHEN_FULL, "full")
    for name, (path, opener) in SHEETS.items():
        await tab.go(web.base + path)
        await tab.press(tab.page.locator(opener))
        await tab.page.wait_for_selector("dialog[open]")
        await tab.picture(f"{device}-sheet-{name}")
        when_full[name] = await tab.faults()

    assert [f"{name}: {each}" for found in (when_empty, when_full) for name in found for each in found[name]] == []
    tab.assert_clean()
