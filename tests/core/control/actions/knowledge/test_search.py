"""Search as people and agents meet it."""

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.admin import source_acts
from core.control.actions.knowledge import search_acts
from core.control.tools import tool_registry
from core.control.turns import search_hints
from core.knowledge import page_index
from core.knowledge.index import documents
from core.knowledge.memory import entries
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace
from core.work.repositories import source_inspection
from tests.bot.chat.conversation_waits import seen
from tests.core.knowledge.index.shop import FILES, document, stock
from tests.crew import ANN
from tests.fakes.model import Call
from tests.fakes.scripts import in_order
from tests.repositories import UserRepository
from tests.waiting import eventually


@pytest.fixture
async def shop(crew):
    crew.repository.commit(FILES)
    await stock(crew)


async def first_prompt(crew, role):
    return (await eventually(lambda: crew.requests(role)))[0].texts("user")[0]


async def test_kb_answers_on_the_phone_with_links_and_no_model_call(crew, shop, either, unpaced):
    crew.repository.git("remote", "add", "origin", "https://ann:secret@github.com/ann/shop.git")
    await crew.start()
    either.command(ANN, "/kb how do refunds work")
    answer = await seen(either, ANN, lambda message: "shop/money.py:6" in message.text)
    assert "def issueRefund(order):" in answer.text and "By words alone" in answer.text
    assert "https://github.com/ann/shop/blob/main/shop/money.py#L6" in repr(answer) and "secret" not in repr(answer)
    for command, fragment in (("/kb", "Write the question"), ("/kb zebras", "Nothing matches")):
        either.command(ANN, command)
        await seen(either, ANN, lambda message, fragment=fragment: fragment in message.text)
    assert crew.model.requests == []


async def test_a_new_task_comes_with_its_hits_and_an_agent_can_search_for_more(crew, shop):
    crew.cast.builder = in_order(Call("search_knowledge", {"query": "couriers"}))
    await crew.start()
    await crew.say("please add refunds")
    assert f"{search_hints.HEADING}\nshop/money.py:6: def issueRefund(order):" in await first_prompt(crew, "builder")
    await eventually(lambda: len(crew.requests("builder")) > 1)
    assert crew.requests("builder")[1].texts("result")[0].startswith("docs/shipping.md:3: Parcels leave")
    assert search_hints.HEADING not in await first_prompt(crew, "ceo")


async def test_a_builder_gets_no_hits_about_another_source(crew, office, shop, tmp_path):
    found = await source_inspection.inspect(crew.settings.home, UserRepository(tmp_path / "bank").path)
    bank = (await source_acts.add_source(crew.owner, crew.workspace, found)).facts
    await documents.put(crew.workspace, [document(bank.id, f"refunds{n}.py", "refunds refunds") for n in range(8)])
    await entries.add(crew.workspace, "learning", "Refunds in the bank take a day.", source=bank.id)
    await entries.add(crew.workspace, "decision", "Refunds are free everywhere.")
    await page_index.refresh(crew.workspace)
    await office.use("ceo", "create_issue", title="Refunds", description="refunds", source="shop", assignee="builder")
    async with office.turn("builder-1") as turn:
        hints = "\n".join(await search_hints.find(turn.context, "refunds"))
    assert "shop/money.py" in hints and "free everywhere" in hints and "bank" not in hints


@pytest.mark.parametrize("kind", ["manager", "builder", "reviewer", "scout"])
def test_every_kind_may_search_on_every_engine(kind):
    assert all("search_knowledge" in tool_registry.offered(kind, outside=outside) for outside in (False, True))


async def test_a_task_does_not_wait_for_a_slow_search(crew, shop, monkeypatch):
    monkeypatch.setattr(search_hints, "SECONDS", 0)
    await crew.start()
    await crew.say("please add refunds")
    prompt = await first_prompt(crew, "builder")
    assert "refunds" in prompt and search_hints.HEADING not in prompt


async def test_an_outsider_may_not_search_and_an_empty_index_says_what_to_do(crew):
    workspace = await Workspace.get(crew.workspace)
    with pytest.raises(Refusal, match="Nothing is indexed yet"):
        await search_acts.for_person(crew.settings, crew.owner, workspace, "refund", 5)
    await stock(crew)
    with pytest.raises(Refusal, match="not in that workspace"):
        await search_acts.for_person(crew.settings, await Person.add(name="Eve"), workspace, "refund", 5)
