"""A command that names nobody is about the agent at whose desk it is typed, or whose message it answers."""

import pytest

from core.team.agents import agents
from core.team.messages import mail
from core.team.workspace.workspaces import Workspace
from tests.bot.chat.conversation_waits import seen
from tests.crew import ANN


@pytest.fixture
async def at_desk(web, office):
    await office.hire_team()
    client = await web.program()

    async def say(text, to="backend"):
        answer = (await client.post(f"{web.api}/messages", json={"text": text, "to": to})).json()
        return answer.get("error") or answer["text"]

    return say


async def paused(crew):
    names = [agent.name for agent in await agents.active(crew.workspace) if agent.paused_by]
    return ["everyone"] if (await Workspace.get(crew.workspace)).paused else names


@pytest.mark.parametrize("command", ["/reset", "/compact", "/retry", "/stop", "/pause", "/resume", "/model", "/mode"])
async def test_a_command_at_a_desk_is_about_that_agent_alone(at_desk, command):
    answer = await at_desk(command)
    assert "backend" in answer and "ceo" not in answer


async def test_at_a_desk_the_others_go_on_unless_they_are_named(at_desk, crew):
    for name in ("ceo", "backend", "frontend"):
        await at_desk("Look around", to=name)
    await at_desk("/stop")
    assert [await mail.will_wake((await crew.agent(name)).id) for name in ("ceo", "backend")] == [True, False]
    await at_desk("/pause for lunch")
    assert await paused(crew) == ["backend"]
    await at_desk("/pause frontend")
    await at_desk("/resume")
    assert await paused(crew) == ["frontend"]
    assert "Nobody called gone" in await at_desk("/pause", to="gone")

    assert "Stopped ceo, frontend" in await at_desk("/stop all")
    await at_desk("/pause --all")
    assert await paused(crew) == ["everyone"]


@pytest.mark.parametrize("whom", ["everyone", "the team"])
async def test_at_a_desk_the_whole_team_can_be_named(at_desk, crew, whom):
    await at_desk("Look around", to="frontend")
    assert "Stopped frontend" in await at_desk(f"/stop {whom}")
    await at_desk(f"/pause {whom}")
    assert await paused(crew) == ["everyone"]
    await at_desk(f"/resume {whom}")
    assert await paused(crew) == []


async def test_a_model_or_a_mode_that_is_set_at_a_desk_is_that_agents(at_desk, crew):
    await at_desk("/model larger high")
    await at_desk("/mode ask")
    await at_desk("/model frontend smaller")
    assert "Did you mean frontend?" in await at_desk("/model fronted low")
    agents = [await crew.agent(name) for name in ("ceo", "backend", "frontend")]
    assert [(each.model, each.mode) for each in agents] == [("", ""), ("larger", "ask"), ("smaller", "")]


async def test_in_chat_a_reply_to_an_agent_or_to_its_issue_is_about_that_agent(either, crew, office, unpaced):
    await office.hire("Scout", "sam")
    await crew.start()
    either.say(ANN, "@sam where is it?")
    either.say(ANN, "/pause", reply_to=await seen(either, ANN, "sam: "))
    await seen(either, ANN, "sam is paused")

    either.say(ANN, "ping-1, and please add alpha")
    either.say(ANN, "/pause", reply_to=await seen(either, ANN, "Merge #1"))
    await seen(either, ANN, "builder-1 is paused")
    assert await paused(crew) == ["sam", "builder-1"]

    either.say(ANN, "/pause", reply_to=await seen(either, ANN, "Heard ping-1"))
    await seen(either, ANN, "shop is paused")


async def test_stopping_an_idle_agent_says_so(office):
    assert await office.command("/stop ceo") == "ceo is not doing anything."
