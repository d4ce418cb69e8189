import asyncio

import asyncpg
import pytest

from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.control.actions import ask_effects
from core.control.actions.admin import source_acts, workspace_acts
from core.control.actions.agents import pause_acts
from core.control.actions.issues import issue_spawn
from core.control.actions.lifecycle import issue_cancel
from core.control.actions.messages import mail_acts, person_messages
from core.control.actions.messages.mail_acts import Post
from core.control.reports.status_reports import status
from core.control.steps import review_step
from core.team.agents import agents
from core.team.agents.agents import Role
from core.team.messages import asks
from core.team.turns import leases
from core.team.workspace.people import Membership, Person


async def person_with(role, workspace):
    person = await Person.add(name=role)
    await Membership.add(person=person.id, workspace=workspace, role=role)
    return person


def acts(crew, ask, person):
    return {
        "status": lambda: status(person, crew.workspace),
        "diff": lambda: ask_effects.diff_of(person, ask, crew.settings.home),
        "say": lambda: person_messages.say(person, crew.home, "hello"),
        "pause": lambda: pause_acts.pause(person, crew.workspace),
        "resume": lambda: pause_acts.resume(person, crew.workspace),
        "stop": lambda: pause_acts.stop(person, crew.workspace),
        "merge": lambda: ask_effects.decide(person, ask, ask.card.options[0]),
        "cancel": lambda: issue_cancel.cancel_as_person(person, crew.workspace, 1),
        "set check": lambda: source_acts.configure_source(person, crew.source, check="true"),
        "rename": lambda: workspace_acts.change_workspace(person, crew.workspace, name="mine", accent=None),
        "new workspace": lambda: workspace_acts.create_workspace(person, "new"),
    }


@pytest.mark.parametrize(
    ("role", "last_allowed"),
    [("outsider", None), ("viewer", "diff"), ("member", "say"), ("approver", "cancel"), ("owner", "rename")],
)
async def test_each_role_can_do_so_much_and_no_more(crew, role, last_allowed):
    await crew.start()
    ask = await crew.to_card("alpha")
    await crew.idle()
    await crew.stop()
    elsewhere = (await workspace_acts.create_workspace(crew.owner, "elsewhere")).facts
    person = await (person_with("owner", elsewhere.id) if role == "outsider" else person_with(role, crew.workspace))
    done = []
    for name, act in acts(crew, ask, person).items():
        try:
            await act()
            done.append(name)
        except Refusal as refusal:
            assert "owner" in str(refusal) or "whoever runs" in str(refusal)
    names = list(acts(crew, ask, person))
    assert done == (names[: names.index(last_allowed) + 1] if last_allowed else [])


async def test_an_ask_is_decided_once_however_many_answer_at_once(crew):
    await crew.start()
    ask = await crew.to_card("alpha")
    answers = [crew.answer(ask, choice, "words") for choice in ("merge", "changes") * 5]
    outcomes = await asyncio.gather(*answers, return_exceptions=True)
    assert sum("already settled" in str(outcome) for outcome in outcomes) == 9
    with pytest.raises(asyncpg.CheckViolationError):
        await fetch("UPDATE ask SET choice = 'another' WHERE id = $1", ask.id)


async def test_the_database_refuses_done_without_a_merge(crew):
    await crew.start()
    await crew.to_card("alpha")
    with pytest.raises(asyncpg.CheckViolationError):
        await fetch("UPDATE issue SET status = 'done'")


async def test_an_agent_acts_only_by_its_kind_and_in_its_workspace(crew):
    await crew.start()
    await crew.to_card("alpha")
    await crew.idle()
    await crew.stop()

    async def lease_of(agent):
        return await leases.take(agent, await Role.get(agent.role), thread=agent.thread, person=None, holder=1)

    builder = await lease_of(await crew.agent("builder-1"))
    foreign = await lease_of(
        await agents.ceo((await workspace_acts.create_workspace(crew.owner, "elsewhere")).facts.id)
    )
    for act, cause in [
        (review_step.give_verdict(builder, approve=True, comment=""), "Only a reviewer"),
        (issue_spawn.spawn(builder, crew.home, "scout", "Look.", None, crew.settings), "Only a manager"),
        (issue_cancel.cancel_as_manager(foreign, 1, "Mine now."), "no issue #1"),
        (mail_acts.send(foreign, Post("builder-1", "Hello")), "Nobody called"),
    ]:
        with pytest.raises(Refusal, match=cause):
            await act
    assert len(await asks.open_in(crew.workspace)) == 1
