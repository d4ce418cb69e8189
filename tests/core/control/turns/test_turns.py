import asyncio

import asyncpg
import pytest

from core.base.store.database import fetch, transaction
from core.control.actions.agents import pause_acts
from core.control.actions.issues import issue_create
from core.team.agents import agents
from core.team.agents.agents import Role
from core.team.messages import mail
from core.team.messages.mail import Mail
from core.team.turns import leases
from core.team.turns.leases import LeaseLost, Turn
from core.team.workspace.threads import Thread
from tests.fakes import scripts
from tests.fakes.model import Call, Failure
from tests.fakes.scripts import in_order, run
from tests.waiting import eventually


def fails(status, message="No"):
    def script(request):
        raise Failure(status, message)

    return script


async def lease_for_ceo(crew):
    ceo = await agents.ceo(crew.workspace)
    return await leases.take(ceo, await Role.get(ceo.role), thread=crew.home.id, person=None, holder=1)


async def test_the_database_allows_one_open_turn_an_agent(crew):
    await lease_for_ceo(crew)
    with pytest.raises(asyncpg.UniqueViolationError):
        await lease_for_ceo(crew)


async def test_a_turn_that_has_lost_its_lease_can_write_nothing(crew):
    lease = await lease_for_ceo(crew)
    await leases.revoke(lease.agent.id)
    with pytest.raises(LeaseLost):
        await issue_create.file(lease, crew.home, "Too late", "")
    assert await fetch("SELECT FROM issue") == []


async def test_a_message_and_its_wake_up_commit_together_or_not_at_all(crew):
    with pytest.raises(KeyError):
        async with transaction():
            await crew.say("hello")
            assert len(await fetch("SELECT FROM mail, pgqueuer WHERE entrypoint = 'turn'")) == 1
            raise KeyError
    assert await fetch("SELECT FROM mail UNION ALL SELECT FROM pgqueuer WHERE entrypoint = 'turn'") == []


async def test_extra_nudges_and_restarts_of_an_idle_team_cost_no_request(crew):
    await crew.start()
    sent = await crew.say("ping-1")
    await asyncio.gather(*(mail.nudge(sent.recipient) for _ in range(20)))
    await crew.heard("ping-1")
    await crew.restart()
    await mail.nudge(sent.recipient)
    await crew.say("ping-2")
    await crew.heard("ping-2")
    await crew.idle()
    assert len(crew.model.requests) == await Turn.count() == 2


async def test_a_lost_nudge_loses_no_mail(crew):
    await crew.say("ping-1")
    await fetch("DELETE FROM pgqueuer")
    await crew.start()
    assert (await crew.heard("Heard")).text == "Heard ping-1"


async def test_mail_from_another_thread_waits_for_the_next_turn(crew, hold):
    other = await Thread.add(workspace=crew.workspace)
    crew.cast.ceo = in_order(lambda request: hold.wait() and Call("read_issues", {}), scripts.ceo, scripts.ceo)
    await crew.start()
    await crew.say("ping-1")
    await eventually(lambda: crew.model.requests)
    await crew.say("ping-2", other)
    hold.set()
    await crew.heard("ping-2")
    replies = [(event.thread, event.text) for event in await crew.events("reply")]
    assert replies == [(crew.home.id, "Heard ping-1"), (other.id, "Heard ping-2")]


async def test_four_turns_run_at_once_and_a_person_is_still_answered(crew, hold):
    crew.cast.scout = lambda request: hold.wait() and "Found it."
    crew.cast.ceo = in_order([Call("spawn_agent", {"role": "scout", "task": f"Look {n}."}) for n in range(6)])
    await crew.start()
    await crew.say("look around")
    await eventually(lambda: len(crew.requests("scout")) == 4)
    crew.cast.ceo = scripts.ceo
    await crew.say("ping-1")
    await crew.heard("ping-1")
    assert len(crew.requests("scout")) == 4
    hold.set()
    await crew.idle()
    assert "".join(crew.requests("ceo")[-1].texts("user")).count("Found it.") == 6


async def test_stop_also_stops_those_who_wait_for_a_slot(crew, hold):
    crew.cast.scout = lambda request: hold.wait() and "Found it."
    crew.cast.ceo = in_order([Call("spawn_agent", {"role": "scout", "task": "Look."})] * 3)
    await crew.start(turns_at_once="1")
    await crew.say("look around")
    await eventually(lambda: crew.requests("scout"))
    assert "scout-1, scout-2, scout-3" in (await pause_acts.stop(crew.owner, crew.workspace)).sentence
    await crew.idle()
    assert len(crew.requests("scout")) == 1


async def test_a_pause_outlasts_a_restart(crew):
    await pause_acts.pause(crew.owner, crew.workspace)
    await crew.say("ping-1")
    await crew.start()
    await eventually(lambda: fetch("SELECT FROM pgqueuer_log WHERE status = 'successful' AND entrypoint = 'turn'"))
    assert await Turn.count() == 0
    await pause_acts.resume(crew.owner, crew.workspace)
    await crew.heard("ping-1")


async def test_an_interrupted_agent_gets_a_continuation_and_its_calls_are_not_repeated(crew, hold):
    crew.cast.ceo = in_order(scripts.ceo, lambda request: hold.wait() and "lost", scripts.ceo, scripts.ceo)
    await crew.start()
    await crew.say("please add alpha, ping-1")
    await eventually(lambda: len(crew.model.requests) == 2)
    await crew.restart()
    await crew.heard("ping-1")
    conversation = crew.requests("ceo")[-1]
    assert "interrupted by a restart" in conversation.texts("user")[1]
    assert len(conversation.texts("call", "create_issue")) == len(await fetch("SELECT FROM issue")) == 1


async def test_a_call_whose_result_the_engine_had_not_stored_takes_effect_once(crew, hold):
    spawn = Call("spawn_agent", {"role": "scout", "task": "Look."})
    crew.cast.ceo = in_order(spawn, lambda request: hold.wait() and "lost", "Finished")
    crew.cast.scout = lambda request: hold.wait() and "Found it."
    await crew.start()
    await crew.say("go")
    await eventually(lambda: len(crew.requests("ceo")) == 2)
    await crew.stop()
    await fetch("DELETE FROM memory_entry WHERE entry LIKE '%Started scout-1%'")
    await crew.start()
    await crew.heard("Finished")
    assert "Started scout-1" in crew.results("ceo")[0]
    assert [agent.name for agent in await agents.every(crew.workspace)] == ["ceo", "scout-1"]


async def test_a_denial_holds_even_if_nobody_would_be_asked_any_more(crew):
    crew.cast.builder = in_order(lambda request: run(request, "echo ran"))
    await crew.start(permissions="ask")
    await crew.say("please add alpha")
    ask = await crew.ask("permission")
    await crew.restart(permissions="sandbox")
    await crew.answer(ask, "deny")
    assert "was not run" in (await eventually(lambda: crew.results("builder")))[0]


async def test_a_persons_message_lets_every_failed_agent_try_again(crew):
    crew.cast.builder = fails(402, "Out of credit")
    await crew.start()
    await crew.say("please add alpha")
    await crew.heard("Out of credit")
    crew.cast.builder = scripts.builder
    await crew.say("topped up")
    await crew.ask("merge")


async def test_stop_drops_a_message_that_the_model_will_never_take_and_says_so(crew):
    crew.cast.ceo = lambda request: (fails(400) if "ping-1" in str(request.entries) else scripts.ceo)(request)
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("/stop drops it")
    await pause_acts.stop(crew.owner, crew.workspace)
    await crew.heard("will not try again")
    await crew.say("ping-2")
    assert (await crew.heard("Heard")).text == "Heard ping-2"


async def test_passing_faults_do_not_reset_the_cap_on_requests(crew):
    crew.cast.ceo = lambda request: fails(429)(request) if len(crew.model.requests) == 3 else Call("read_issues", {})
    await crew.start(requests_per_turn="4")
    await crew.say("go")
    await crew.ask("limit")
    assert len(await fetch("SELECT FROM model_call")) == 4


def window_of(size):
    def script(request):
        if sum(len(entry.text) for entry in request.entries) > size:
            raise Failure(400, "This model's maximum context length is 8192 tokens.")
        return f"Heard {request.last.text[-6:]}"

    return script


async def test_a_full_window_forgets_the_oldest_part_and_goes_on(crew):
    crew.cast.ceo = window_of(10_000)
    await crew.start()
    for number in range(8):
        await crew.say("x" * 2000 + f" ping-{number}")
        await crew.heard(f"ping-{number}")
    conversation = "".join(crew.model.requests[-1].texts("user"))
    assert "x ping-6" in conversation and "x ping-0" not in conversation and "was left out" in conversation
    assert "You: Heard ping-0" in conversation


async def test_a_message_larger_than_the_window_is_shortened_and_the_rest_is_kept(crew):
    crew.cast.ceo = window_of(10_000)
    await crew.start()
    for text in ("ping-1", "ping-2", "x" * 100_000 + " ping-3"):
        await crew.say(text)
        await crew.heard(text[-6:])
    assert "ping-1" in crew.model.requests[-1].texts("user")[0]
    assert len((await Mail.objects().order_by(Mail.id))[-1].body) > 100_000


async def test_an_empty_answer_is_said_and_the_conversation_stays_usable(crew):
    crew.cast.ceo = in_order("", "Second")
    await crew.start()
    await crew.say("one")
    await crew.heard("nothing to say")
    await crew.say("two")
    await crew.heard("Second")


async def test_instructions_stay_the_same_between_turns_and_follow_the_branch(crew):
    await crew.start()
    for number in (1, 2):
        await crew.say(f"ping-{number}")
        await crew.heard(f"ping-{number}")
    crew.repository.commit({"AGENTS.md": "Use {{ tabs }}."})
    await crew.to_card("alpha")
    first, second, *later = crew.model.requests
    assert first.system == second.system and "tabs" not in first.system
    assert {scripts.role_of(request) for request in later} == {"ceo", "builder", "reviewer"}
    assert all("Use {{ tabs }}." in request.system for request in later)
