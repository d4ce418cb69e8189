"""The pages of the mail hub and of the machines."""

from core.control.actions.admin import worker_acts
from core.control.triggers.hub_poll import collect, run_errands
from core.team.agents import agents, workers
from core.team.messages import hub_contacts

ACME = "acme.bob.123456"


async def test_a_hub_is_joined_read_written_to_and_left_from_a_phone(web, browser, crew, at_hub, tmp_path):
    async def a_round():
        await collect(hub := await hub_contacts.hub_of(crew.workspace), 0)
        await run_errands(crew.settings.home, hub)

    acme, tab = await at_hub(ACME), await browser.open(await web.link())
    await tab.go(f"{web.base}/hub")
    await tab.press("Join a hub")
    await tab.page.get_by_label("Its address").fill(f"{web.root}/hub")
    await tab.press("Join")
    await tab.shows("You are shop.")
    us = (await hub_contacts.hub_of(crew.workspace)).slug
    await acme.call("send", to=us, body="<b>Hello</b>", attachments=[await acme.upload("spec.txt", b"the spec")])
    await a_round()
    await tab.shows("waits for your word")
    await tab.shows("<b>Hello</b>")

    await tab.press("All at the hub")
    await tab.shows("A stranger · online", "#sheet")
    await tab.picture("phone-sheet-hub")
    await tab.press("Allow")
    await tab.shows("is allowed", "#toast")
    await a_round()
    link = await tab.page.get_by_role("link", name="spec.txt").get_attribute("href")
    assert (await (await web.program()).get(link)).content == b"the spec"

    await tab.page.get_by_label("Whether ceo may write out").select_option("Yes")
    await tab.shows("ceo may now write", "#toast")
    (tmp_path / "answer.txt").write_text("an answer")
    await tab.press("Write")
    await tab.page.get_by_label("Its address, or the first").fill("acme")
    await tab.page.get_by_label("Message").fill("Thank you.")
    await tab.page.get_by_label("Files").set_input_files(tmp_path / "answer.txt")
    await tab.press("Send")
    await tab.shows("on its way", "#toast")
    await a_round()
    (letter,) = await acme.take()
    assert (letter["body"], letter["attachments"][0]["name"]) == ("Thank you.", "answer.txt")

    member = await web.program(await web.admit("Max", "member"))
    assert [each["body"] for each in (await member.get(f"{web.api}/hub/mail")).json()] == ["<b>Hello</b>", "Thank you."]
    acts = {
        "": {"address": f"{web.root}/hub"},
        "/contacts/acme": {"standing": "blocked"},
        "/writers/ceo": {"may": False},
    }
    assert {(await member.put(f"{web.api}/hub{path}", json=body)).status_code for path, body in acts.items()} == {403}
    await tab.press("Leave")
    await tab.shows("At no hub")
    tab.assert_clean()


async def test_a_worker_is_labelled_given_a_role_and_removed_by_whoever_runs_the_installation(web, browser, crew):
    await worker_acts.enrol(crew.owner, "big", None, moves=None)
    owner = await web.program(await web.admit("Bob", "owner"))
    assert "Only whoever runs" in (await owner.delete(f"{web.api}/machines/big")).text
    tab = await browser.open(await web.link())
    await tab.go(f"{web.base}/settings/machines")
    await tab.press(tab.page.get_by_text("Change", exact=True))
    await tab.page.get_by_label("Labels").fill("GPU, mac")
    await tab.page.get_by_label("When it is away").select_option("move")
    await tab.press("Save")
    await tab.shows("gpu, mac", "#machine-big dl")
    assert (await workers.named("big")).moves

    await tab.page.get_by_label("Agent or role").select_option("builder")
    await tab.page.get_by_label("Machine or label").select_option("gpu")
    await tab.press("Place")
    await tab.shows("On gpu")
    await tab.press("Anywhere")
    await tab.shows("with the least to do")
    assert (await agents.role_named(crew.workspace, "builder")).machine == ""
    await tab.press(tab.page.get_by_text("Change", exact=True))
    await tab.press("Remove")
    await tab.shows("big is removed", "#toast")
    assert await workers.every() == []
    tab.assert_clean()
