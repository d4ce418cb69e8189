from datetime import UTC, datetime, timedelta

import pytest

from core.base.engines.common.protocol import Account, EngineFailure
from core.base.store.database import fetch
from core.base.store.rows import now
from core.control.actions.admin import account_acts
from core.control.actions.admin.account_acts import AccountEdit
from core.control.actions.issues import issue_spawn
from core.team.limits import account_outages, failure_retries
from core.team.messages import asks, mail
from core.team.turns.leases import Turn
from core.team.workspace.workspaces import changing
from tests.conftest import MODEL_KEY
from tests.core.control.turns.test_turns import fails
from tests.fakes import scripts
from tests.fakes.model import Call, ModelServer
from tests.fakes.scripts import Cast, in_order, run
from tests.waiting import eventually

RESET = (datetime.now(UTC) + timedelta(hours=5)).replace(minute=0, second=0, microsecond=0)
LIMIT = fails(429, f"Usage limit reached, resets at {RESET:%H:%M} UTC")


async def waits(crew, name):
    async def failing():
        return (agent := await crew.agent(name)).failure and agent

    return await eventually(failing, f"{name} to wait")


async def let_the_time_come(crew):
    async with changing(crew.workspace):  # or an agent could be given the old time just afterwards
        await fetch("UPDATE outage SET until = now()")
        for (agent_id,) in await fetch("UPDATE agent SET retry_at = now() WHERE retry_at IS NOT NULL RETURNING id"):
            await mail.nudge(agent_id)


async def scouts(crew, count):
    for _ in range(count):
        await issue_spawn.spawn(crew.owner, crew.home, "scout", "Look.", None, crew.settings)


async def test_a_passing_fault_is_retried_four_times_from_30_to_300_seconds_and_then_hourly(crew):
    pauses, ceo = [], await crew.agent("ceo")
    for _ in range(8):
        await failure_retries.hold(ceo, crew.home.id, EngineFailure("It is down.", passing=True), for_person=True)
        pauses.append(round(failure_retries.seconds_frozen(await crew.agent("ceo"))))
    assert pauses == [1, 3, 30, 60, 120, 300, 3600, 3600]
    first, second = await crew.events("trouble")
    assert "I keep trying" in first.text and "once an hour" in second.text


async def test_a_usage_limit_is_one_notice_and_no_retry_until_a_minute_after_the_reset(crew):
    await crew.owner.change(zone="Asia/Kolkata")
    crew.cast.ceo = LIMIT
    await crew.start()
    await crew.say("ping-1")
    await waits(crew, "ceo")
    await scouts(crew, 2)
    await crew.restart()
    for name in ("ceo", "scout-1", "scout-2"):
        assert (await waits(crew, name)).retry_at == RESET + timedelta(minutes=1)
    [notice] = await crew.events("trouble")
    assert f"goes on at {RESET + timedelta(hours=5, minutes=31):%H:%M}" in notice.text
    await crew.say("ping-2")
    await eventually(lambda: fetch("SELECT FROM event WHERE kind = 'trouble' OFFSET 1"), "the writer to be told")
    assert len(crew.model.requests) == 1
    crew.cast.ceo = scripts.ceo
    await let_the_time_come(crew)
    await crew.heard("ping-1 ping-2")
    await crew.idle()
    assert len(crew.requests("scout")) == 2 and await account_outages.of(crew.workspace) == {}


async def test_retry_tries_an_account_before_its_reset(crew, office):
    crew.cast.ceo = in_order(LIMIT, scripts.ceo)
    await crew.start()
    await crew.say("ping-1")
    await waits(crew, "ceo")
    assert "at its limit" in await office.command("/model")
    await office.command("/retry")
    await crew.heard("Heard ping-1")


async def test_a_fallback_takes_over_at_a_limit_and_hands_back_after_it(crew):
    with ModelServer(Cast(), key="spare-key") as spare:
        await account_acts.add(
            crew.owner, crew.settings, Account("spare", "builtin", "", spare.url, "spare-key", model="small")
        )
        await account_acts.change(crew.owner, crew.settings, "builtin", AccountEdit(fallback="spare"))
        await account_acts.change(crew.owner, crew.settings, "spare", AccountEdit(fallback="builtin"))
        crew.cast.ceo, spare.script.ceo = LIMIT, in_order(scripts.ceo, scripts.ceo, LIMIT)
        await crew.start()
        for text in ("ping-1", "ping-2"):
            await crew.say(text)
            await crew.heard(f"Heard {text}")
        [notice] = await crew.events("notice", "trouble")
        assert "spare takes over until" in notice.text and len(crew.model.requests) == 1
        await crew.say("ping-3")
        await waits(crew, "ceo")
        crew.cast.ceo = scripts.ceo
        await let_the_time_come(crew)
        await crew.heard("Heard ping-3")
    assert [request.body["model"] for request in spare.requests] == ["small"] * 3
    assert "ping-2" in str(crew.model.requests[-1].entries)


async def test_a_bad_key_is_one_ask_for_all_and_a_new_one_lets_the_mail_through(crew, office, caplog):
    caplog.set_level("INFO")
    account = Account("work", "builtin", "", crew.model.url, "sk-stale-key", model="scripted")
    await account_acts.add(crew.owner, crew.settings, account)
    await scouts(crew, 3)
    await crew.start(account="work")
    for number in (1, 2, 3):
        await waits(crew, f"scout-{number}")
    tries, [ask] = await Turn.count(), await asks.open_in(crew.workspace)
    assert "`pocketcrew account login work`" in ask.card.text and await crew.events("trouble") == []
    await crew.answer(ask, "yes")
    assert (await crew.ask("login")).id != ask.id and await Turn.count() <= tries + 3
    for number in (1, 2, 3):
        await waits(crew, f"scout-{number}")
    await account_acts.change(crew.owner, crew.settings, "work", AccountEdit(key=MODEL_KEY))
    await crew.idle()
    assert len(crew.requests("scout")) == 3 and await asks.open_in(crew.workspace) == []
    stored = await fetch("SELECT event::text FROM event UNION ALL SELECT ask::text FROM ask")
    assert "sk-stale" not in str(stored) + caplog.text + await office.command("/model")


async def test_of_four_agents_on_an_expired_login_one_goes_first(crew, monkeypatch, tmp_path):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", crew.model.root)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "expired-token")
    monkeypatch.setattr("core.base.engines.providers.login_queue.ALONE_SECONDS", 600)
    await scouts(crew, 4)
    await (await crew.agent("ceo")).change(paused_by="person")
    await crew.start(engine="claude")
    ask = await crew.ask("login")
    for number in (1, 2, 3, 4):
        await waits(crew, f"scout-{number}")
    assert await Turn.count() == 1
    crew.model.key, answered = "expired-token", []
    crew.cast.scout = lambda request: answered.append(now()) or "Found it."
    await crew.answer(ask, "yes")
    await eventually(lambda: fetch("SELECT FROM turn OFFSET 4"), "all four to start")
    _, _, *others = await Turn.objects().order_by(Turn.id)
    assert all(turn.created > answered[0] for turn in others)


async def test_silence_ends_a_turn_and_it_is_tried_again(crew, hold):
    crew.cast.ceo = in_order(["Thinking", hold, "never"], scripts.ceo)
    await crew.start(silent_seconds="2")
    await crew.say("ping-1")
    await crew.heard("Heard ping-1")
    assert (await Turn.objects().order_by(Turn.id))[0].outcome == "failed"


async def test_a_running_command_is_no_silence(crew):
    crew.cast.builder = in_order(lambda request: run(request, "sleep 3; echo slept"))
    await crew.start(silent_seconds="2")
    await crew.say("please add alpha")
    await eventually(lambda: len(crew.requests("builder")) > 1)
    assert "slept" in crew.results("builder")[0] and not await Turn.exists().where(Turn.outcome == "failed")


AS_TEXT = '<tool_call>\n{"name": "create_issue", "arguments": {"title": "A"}}\n</tool_call>'
MALFORMED = [
    Call("create_issue", '{"title": "A", '),
    AS_TEXT,
    fails(500, "error parsing tool call: raw='{title'"),
    Call("make_issue", {}),
]


async def test_malformed_calls_are_corrected_and_never_shown_to_the_person(crew):
    sound = Call("create_issue", {"title": "A", "description": "B"})
    crew.cast.ceo = in_order(*MALFORMED[:3], sound, *MALFORMED[1:], 'Filed. It takes {"name": "create_issue"}.')
    await crew.start()
    await crew.say("go")
    await crew.heard("Filed.")
    last = crew.model.requests[-1]
    assert sum("could not be read" in text for text in last.texts("user")) == 4
    assert "called wrongly" in last.texts("result")[0] and "no tool called make_issue" in last.texts("result")[-1]
    assert len(await crew.events("reply", "trouble")) == len(await fetch("SELECT FROM issue")) == 1


@pytest.mark.parametrize("mistake", MALFORMED)
async def test_the_corrections_are_bounded(crew, mistake):
    crew.cast.ceo = in_order(*[mistake] * 9)
    await crew.start()
    await crew.say("go")
    await crew.heard("4 malformed tool calls in a row")
    assert len(crew.model.requests) == 4
