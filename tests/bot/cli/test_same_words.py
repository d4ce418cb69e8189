"""The terminal, the web view, chat and a manager's tools answer one act with one sentence."""

import pytest

from core.control.actions.agents import pause_acts


@pytest.fixture
async def api(web):
    client = await web.program()

    async def call(method, path, **body):
        return (await client.request(method, web.api + path, json=body or None)).json()["message"]

    return call


async def test_each_says_that_the_workspace_is_still_paused_after_an_agent_is_resumed(office, run, api):
    await office.hire("Backend")
    await pause_acts.pause(office.owner, office.workspace)
    assert {
        await office.command("/resume backend"),
        (await run("agent resume backend")).strip(),
        await api("PATCH", "/agents/backend", paused=False),
        await office.use("ceo", "change_agent", name="backend", action="resume"),
    } == {"backend is no longer paused. shop still is."}


async def test_only_the_hint_after_the_sentence_differs(office, run, api):
    for name in ("one", "two", "three", "four"):
        await office.hire("Backend", name)
    said = "Retired {}. Any issues go to ceo, with their work."
    assert await office.command("/retire one") == said.format("one") + " /hire one brings it back."
    assert (await run("agent retire two")).strip() == said.format("two")
    assert await api("DELETE", "/agents/three") == said.format("three")
    assert await office.use("ceo", "change_agent", name="four", action="retire") == said.format("four")


async def test_a_change_of_settings_is_told_and_not_only_saved(office, run, api):
    answers = [
        await office.command("/budget 2m tokens a week"),
        await run("budget set --tokens 2m --per week"),
        await api("PUT", "/budgets", tokens="2m", per="week"),
    ]
    assert {each.splitlines()[0] for each in answers} == {"The team may now use 2 million tokens per week."}
    answers = [
        await office.command("/model ceo high"),
        (await run("agent set ceo --effort high")).strip(),
        await api("PATCH", "/agents/ceo/model", effort="high"),
    ]
    assert len(set(answers)) == 1 and "at high effort" in answers[0]


async def test_filing_what_is_open_already_is_answered_alike(office, run, api):
    await office.command("/new Dark-mode")
    answers = {
        (await office.command("/new Dark-mode")).splitlines()[0],
        (await run("issue create Dark-mode")).strip(),
        await api("POST", "/issues", title="Dark-mode"),
    }
    assert answers == {"That is #1 Dark-mode, which is already open: not started."}
    assert (await office.use("ceo", "create_issue", title="Dark-mode", description="")).startswith(*answers)


async def test_the_terminal_goes_on_to_a_cards_next_question(office, run):
    more = [{"question": "Which size?", "options": ["S", "L"]}]
    await office.use("ceo", "ask_human", question="Which colour?", options=["Red", "Blue"], more=more)
    (ask,) = await office.cards("question")
    assert (await run(f"ask answer {ask.id} red")).startswith("“Red” chosen. ceo asks (2 of 2): Which size?\n[S]  [L]")
