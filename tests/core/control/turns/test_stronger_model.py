"""A cheap model first, and a role's stronger one when code sees the first fail."""

import pytest

from core.base.engines import accounts
from core.base.engines.common.protocol import Account
from core.base.system.refusal import Refusal
from core.control.actions.agents import role_acts
from core.control.actions.agents.role_acts import RoleEdit
from tests.fakes import scripts
from tests.fakes.model import Call, ModelServer
from tests.fakes.scripts import Cast, in_order, submit

MISSING = Call("read_file", {"path": "missing.txt"})


async def name_stronger(crew, role, **edit):
    await role_acts.set_role(crew.owner, crew.workspace, role, RoleEdit(**edit), crew.settings)


def models(crew, role):
    return [request.body["model"] for request in crew.requests(role)]


def by_model(cheap, strong):
    return lambda request: (strong if request.body["model"] == "strong" else cheap)(request)


def writing(text):
    return [Call("write_file", {"path": "alpha.txt", "content": text}), submit()]


async def test_it_takes_over_when_a_change_comes_back_twice_and_the_next_issue_starts_cheap(crew, office):
    await office.hire("Backend")
    await name_stronger(crew, "Backend", stronger_model="strong")
    crew.cast.builder = in_order(writing("BROKEN 1"), writing("BROKEN 2"), writing("fine"), writing("other"))
    await office.use("ceo", "create_issue", title="Add alpha", description="alpha", assignee="backend")
    await crew.start()
    card = await crew.ask("merge")
    assert models(crew, "builder") == ["scripted", "scripted", "strong"]
    assert "strong took over for backend, since the change came back twice.\n" in card.card.text
    await office.use("ceo", "create_issue", title="Beta too", description="beta", assignee="backend")
    assert "took over" not in (await crew.ask("merge", "Beta too")).card.text
    assert models(crew, "builder")[3:] == ["scripted"]


@pytest.mark.parametrize("failing", [MISSING, Call("no_such_tool", {})], ids=["a failing call", "malformed calls"])
async def test_it_takes_over_from_a_loop_on_another_account_with_no_card(crew, failing):
    with ModelServer(Cast()) as other:
        accounts.save(crew.settings.home, Account("big", "builtin", url=other.url, model="strong"))
        await name_stronger(crew, "builder", stronger_account="big")
        crew.cast.builder = lambda request: failing
        await crew.start()
        card = await crew.to_card("alpha")
    assert {scripts.role_of(request) for request in other.requests} == {"builder"}
    assert "big took over for builder-1" in card.card.text and not await crew.events("trouble")


async def test_the_person_gets_the_card_when_the_stronger_model_loops_too(crew):
    await name_stronger(crew, "builder", stronger_model="strong")
    crew.cast.builder = lambda request: MISSING
    await crew.start()
    await crew.say("please add alpha")
    await crew.ask("limit")
    assert models(crew, "builder") == ["scripted"] * 5 + ["strong"] * 5


async def test_the_ceo_has_it_only_until_it_has_answered(crew):
    await name_stronger(crew, "ceo", stronger_model="strong")
    crew.cast.ceo = by_model(in_order(*[MISSING] * 5, "Cheap again."), in_order("Found it."))
    await crew.start()
    await crew.say("look")
    await crew.heard("Found it.")
    await crew.say("thanks")
    await crew.heard("Cheap again.")


async def test_an_account_that_is_not_there_is_refused(crew):
    with pytest.raises(Refusal, match="nowhere"):
        await name_stronger(crew, "builder", stronger_account="nowhere")
