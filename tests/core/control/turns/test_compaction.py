import json
import shutil

import pytest

from core.base.engines.common.protocol import Account
from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.control.actions.admin import account_acts
from core.control.actions.agents import agent_edit
from core.control.actions.agents.agent_edit import Change
from core.control.reports import transcripts
from core.team.turns import conversations, engine_history
from tests.conftest import MODEL_KEY
from tests.fakes import providers, scripts
from tests.fakes.model import Call
from tests.fakes.scripts import in_order

CHARTER = "Never touch `billing/` on a Friday — ask Ann first."


@pytest.fixture
def talk(crew):
    """Says something to the CEO, whose conversation then has that many tokens, and gives the request."""

    async def say(text, tokens=100):
        def answer(request):
            request.tokens = tokens
            return f"Noted {text}."

        crew.cast.ceo = answer
        await crew.say(text)
        await crew.heard(f"Noted {text}.")
        return crew.model.requests[-1]

    providers.listing(crew.model, context_length=100_000)
    return say


def is_fresh(request):
    return not request.texts("assistant")


async def hours_pass():
    await fetch("UPDATE conversation SET used = used - interval '2 hours'")


async def endings(crew, name="ceo"):
    return [each.ending for each in await conversations.of((await crew.agent(name)).id)]


async def test_a_conversation_is_compacted_only_when_it_is_both_long_and_cold(crew, talk):
    await crew.start()
    await talk("one", 24_000)
    await hours_pass()
    assert not is_fresh(await talk("two", 26_000))
    assert not is_fresh(await talk("three", 26_000))
    await hours_pass()
    [opening] = (await talk("four")).texts("user")
    assert (
        opening.index("one")
        < opening.index("Noted three.")
        < opening.index("[End of the summary.]")
        < opening.index("four")
    )
    assert await endings(crew) == ["cold", ""]


@pytest.mark.parametrize("change", ["/model ceo other", "/model ceo second", "charter"])
async def test_another_model_account_or_prompt_makes_the_next_turn_cold(crew, office, talk, change):
    second = Account("second", "builtin", "", crew.model.url, MODEL_KEY, model="scripted", window=100_000)
    await account_acts.add(crew.owner, crew.settings, second)
    await crew.start()
    await talk("one", 40_000)
    if change == "charter":
        await agent_edit.change(crew.owner, crew.workspace, "ceo", Change(charter=CHARTER))
    else:
        await office.command(change)
    assert is_fresh(await talk("two"))


async def test_the_threshold_is_per_agent_and_the_windows_end_compacts_a_warm_one(crew, office, talk):
    await office.command("/model ceo 60%")
    await crew.start()
    await talk("one", 59_000)
    await hours_pass()
    assert not is_fresh(await talk("two", 81_000))
    assert is_fresh(await talk("three"))
    assert await endings(crew) == ["full", ""]


async def test_after_forty_turns_and_a_compaction_the_charter_and_tools_are_the_same_bytes(crew, office, talk):
    await agent_edit.change(crew.owner, crew.workspace, "ceo", Change(charter=CHARTER))
    await office.command("/new Rewrite the importer")
    await crew.start()
    for number in range(40):
        await talk(f"wish-{number}-{'w' * 300}")
    await office.command("/compact")
    last = await talk("next")
    assert is_fresh(last) and CHARTER in last.system
    assert len({(each.system, json.dumps(each.body["tools"])) for each in crew.model.requests}) == 1
    [opening] = last.texts("user")
    assert "wish-39-" + "w" * 300 in opening and "wish-20-" in opening and "#1 Rewrite the importer" in opening
    assert len(opening) < 12_200


async def test_old_conversations_stay_readable_and_no_summary_reaches_behind_a_reset(crew, office, talk):
    await crew.start()
    await talk("one")
    await office.command("/compact")
    await talk("two")
    await office.command("/compact")
    await office.command("/reset")
    assert "two" not in str((await talk("three")).entries)
    await office.command("/compact")
    assert "two" not in (opening := (await talk("four")).texts("user")[0]) and "Noted three." in opening
    ceo = await crew.agent("ceo")
    first, exchanges = await transcripts.read(crew.owner, ceo, 1)
    assert [text for _, text in transcripts.lines(first, exchanges)] == ["one", "Noted one."]
    put_away = await fetch("SELECT entry FROM memory_entry WHERE ended_with = $1 ORDER BY id", first.id)
    assert "Noted one." in put_away[-1]["entry"]
    assert "Noted four." in (await engine_history.recall(ceo.id, "builtin"))[-1]
    with pytest.raises(Refusal, match="no conversation number 5"):
        await transcripts.read(crew.owner, ceo, 5)


async def test_a_conversation_follows_its_agent_to_claude_code_survives_vanishing_and_comes_back(crew, office, talk):
    account = Account("local", "claude", "", crew.model.url, MODEL_KEY, model="scripted")
    folder = (await account_acts.add(crew.owner, crew.settings, account)).folder
    await crew.start()
    await talk("one")
    await office.command("/model ceo local")
    assert "Noted one." in (moved := await talk("two")).texts("user")[0] and "Read" in moved.tools
    await crew.idle()
    shutil.rmtree(folder / "projects")
    assert "Noted two." in (await talk("three")).texts("user")[0]
    await office.command("/model ceo default")
    assert is_fresh(back := await talk("four")) and "Noted three." in back.texts("user")[0]
    assert await endings(crew) == ["moved", "vanished", "moved", ""]


async def test_a_builder_whose_conversation_cannot_be_read_goes_on_from_its_issue(crew):
    await crew.start()
    card = await crew.to_card("alpha")
    await fetch("UPDATE memory_entry SET entry = 'damaged' WHERE agent = $1", (await crew.agent("builder-1")).id)
    crew.cast.builder = in_order(Call("write_file", {"path": "alpha.txt", "content": "2"}), scripts.submit())
    await crew.answer(card, "changes", "Make it 2.")
    await crew.ask("merge")
    opening = crew.requests("builder")[-1].texts("user")[0]
    assert "please add alpha" in opening and "[You called submit_work]" in opening and "Make it 2." in opening
    assert await endings(crew, "builder-1") == ["vanished", ""]
