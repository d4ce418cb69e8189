"""A tap does what the person saw, and a form does not fall back to a wider choice."""

import pytest
from playwright.async_api import expect

from core.control.actions.admin import rule_acts
from core.control.reports import budget_reports
from core.team.messages import asks
from core.team.permissions import rule_lines
from core.team.workspace.pairing_codes import PairingCode
from tests.core.control.steps.test_merge_all import card_for, queued
from tests.webview.test_in_a_browser import on_both

MERGE = "article.ask button.primary:text-is('Merge')"
STILL_CLOCK = (
    "window.setTimeout = ((real) => (run, ms, ...more) => real(run, ms === 1000 ? 1e8 : ms, ...more))(setTimeout)"
)


async def open_with_slow_seconds(browser, web, path, device="phone"):
    """The second for which a button is held does not end, however slow the machine is."""
    tab = await browser.open(await web.link(), device)
    await tab.page.add_init_script(STILL_CLOCK)
    await tab.go(web.base + path)
    return tab


async def tap(tab, point):
    """At a place, whatever is there. Returns once any request that it made has been answered."""
    await (tab.page.touchscreen.tap if tab.device == "phone" else tab.page.mouse.click)(*point)
    await expect(tab.page.locator("[aria-busy]")).to_have_count(0)


async def label_at(tab, point):
    return await tab.page.evaluate("([x, y]) => document.elementFromPoint(x, y).textContent.trim()", list(point))


async def two_merge_cards(crew):
    await crew.start()
    cards = [await crew.to_card("alpha"), await crew.to_card("beta")]
    await crew.idle()
    return cards


@on_both
async def test_a_double_tap_on_merge_merges_one_card(web, browser, crew, device):
    first, second = await two_merge_cards(crew)
    tab = await open_with_slow_seconds(browser, web, "/attention", device)
    point = await tab.centre_of(f"{MERGE} >> nth=0")

    await tap(tab, point)
    await expect(tab.page.locator(MERGE)).to_have_count(1)
    assert await label_at(tab, point) == "Merge"
    await tap(tab, point)

    assert [(await asks.find(each.id)).state for each in (first, second)] == ["decided", "open"]


async def test_one_tap_at_the_top_approves_the_proven_changes_that_it_names(web, browser, crew):
    await card_for(crew, "Add <b>alpha</b>")
    await card_for(crew, "Doubted", reservation="Slow.")
    await card_for(crew, "Add beta")
    tab = await browser.open(await web.link(), "phone")
    await tab.go(web.base + "/attention")
    await expect(tab.page.locator("section.card")).to_contain_text("#1 Add <b>alpha</b> (shop, 0000001)\n#3 Add beta")
    await tab.page.get_by_role("button", name="Merge these 2").tap()
    await expect(tab.page.locator("article.ask")).to_have_count(1)
    assert await queued(crew) == [1, 3]


async def test_a_card_that_takes_the_place_of_one_answered_elsewhere_waits_a_moment(web, browser, crew):
    first, second = await two_merge_cards(crew)
    held, usual = await open_with_slow_seconds(browser, web, "/attention"), await browser.open(await web.link())
    point = await held.centre_of(f"{MERGE} >> nth=0")

    await crew.answer(first, "merge")
    await expect(held.page.locator(MERGE)).to_have_count(1)
    await tap(held, point)
    assert (await asks.find(second.id)).state == "open"

    await expect(usual.page.locator(MERGE)).to_have_count(1)
    await usual.press("Merge")
    await crew.issue(2, status="done")


async def test_a_double_tap_revokes_one_rule_and_pauses_without_resuming(web, browser, crew, office):
    await office.hire_team()
    for command in ("git push", "rm"):
        await rule_acts.add_rule(crew.owner, crew.workspace, command, is_host=False, denies=True)
    tab = await open_with_slow_seconds(browser, web, "/settings/permissions")
    point = await tab.centre_of("text=Revoke >> nth=0")
    await tap(tab, point)
    await expect(tab.page.get_by_text("Revoke")).to_have_count(1)
    await tap(tab, point)
    assert len(await rule_lines.of(crew.workspace)) == 1

    await tab.page.evaluate("sessionStorage.clear()")
    await tab.go(f"{web.base}/team/backend?tab=profile")
    point = await tab.centre_of("button:text-is('Pause')")
    await tap(tab, point)
    await expect(tab.page.locator(".profile")).to_contain_text("Resume")
    await tap(tab, point)
    assert (await crew.agent("backend")).paused_by


@pytest.mark.parametrize("first_tap_opens", ["a page", "a sheet"])
async def test_a_button_that_a_tap_brings_under_the_finger_is_not_pressed_by_its_twin(
    web, browser, crew, office, first_tap_opens
):
    await office.hire_team()
    profile, pause = f"{web.base}/team/backend?tab=profile", "button:text-is('Pause')"
    tab = await open_with_slow_seconds(browser, web, "/team/backend?tab=profile")
    way = {"href": profile}
    if first_tap_opens == "a sheet":
        await tab.go(f"{web.base}/team")
        await tab.press(tab.page.locator(".agent[data-name=backend]"))
        way = {"data-sheet": await tab.page.locator(".agent[data-name=backend]").get_attribute("data-sheet")}
    point = await tab.centre_of(pause)
    await tab.go(f"{web.base}/goals")
    await tab.page.evaluate(
        """([way, [x, y]]) => {
            const link = document.body.appendChild(document.createElement("a"));
            for (const [name, value] of Object.entries(way)) link.setAttribute(name, value);
            link.style.cssText = `position: fixed; left: ${x - 9}px; top: ${y - 9}px; padding: 9px; z-index: 99`;
        }""",
        [way, list(point)],
    )

    await tap(tab, point)
    await tab.is_live()
    assert await tab.centre_of(pause) == pytest.approx(point, abs=15)
    await tap(tab, point)
    assert not (await crew.agent("backend")).paused_by


@pytest.mark.parametrize("reloads", [False, True])
async def test_a_form_that_grants_keeps_what_was_chosen(web, browser, crew, office, reloads):
    await office.command("/new Ours")
    tab = await browser.open(await web.link())

    async def between_two():
        if reloads:  # as a phone does while one is in another app
            await tab.page.reload()
        await tab.is_live()
        await office.command("/pause")
        await expect(tab.page.locator("#paused")).to_be_attached()
        await office.command("/resume")
        await expect(tab.page.locator("#paused")).not_to_be_attached()

    await tab.go(f"{web.base}/settings/permissions")
    await tab.page.get_by_label("Answer").select_option("Deny")
    for command in ("git push", "curl"):
        await tab.page.get_by_label("Its first words").fill(command)
        await tab.press("Add the rule")
        await tab.shows(command, "[aria-labelledby=rules]")
        await between_two()
    assert [rule.answer for rule in await rule_lines.of(crew.workspace)] == ["deny", "deny"]

    await tab.go(f"{web.base}/settings/people")
    await tab.page.get_by_label("Invite someone as").select_option("viewer")
    for _ in range(2):
        await tab.press("Make a code")
        await tab.press(tab.page.locator("#sheet [data-closes]"))
        await between_two()
    assert [code.role for code in await PairingCode.objects()] == ["viewer", "viewer"]

    await tab.go(f"{web.base}/costs/budgets")
    await tab.press("New budget")
    await tab.page.locator("#new-budget [name=agent]").select_option("ceo")
    await tab.page.get_by_label("Only for issue").fill("1")
    await tab.page.locator("#new-budget [name=usd]").fill("90")
    await tab.press("Set it")
    await tab.shows("ceo on #1 per day", "main")
    await between_two()
    await tab.press("New budget")
    await tab.page.locator("#new-budget [name=turns]").fill("9000")
    await tab.press("Set it")
    await tab.shows("9,000 turns", "main")
    assert (await budget_reports.of(crew.workspace))[-1].limits == {"usd": 90, "turns": 9000}
