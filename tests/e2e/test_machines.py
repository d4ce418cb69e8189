"""Several machines, as the installed command. FLEET_SEED picks other victims."""

import asyncio
import os
import random
from collections import Counter
from dataclasses import replace
from functools import partial

import asyncpg
import pytest

from core.base.store import remote_access
from core.base.store.cluster import Cluster
from core.base.store.database import fetch, fetch_value
from core.control.actions import ask_effects
from core.control.actions.admin import source_acts, worker_acts
from core.control.actions.agents import agent_placement
from core.control.actions.messages import person_messages
from core.team.messages import asks
from core.team.workspace import sources
from tests.crew import ANN
from tests.fakes.scripts import PING, for_each_mail, submit, write
from tests.fleet import Echoes, Fleet, free_port
from tests.islands import carry_over
from tests.product import Product
from tests.proofs import CHECK, FIX, PROJECT
from tests.waiting import PATIENCE, eventually, wait_until

WISHES = ["alpha", "beta", "gamma"]
ANSWERED = """
    SELECT count(*) FROM turn JOIN agent ON agent.id = turn.agent WHERE outcome = 'answered' AND superior IS NOT NULL"""
OVERLAPS = """
    SELECT count(*) FROM turn AS one JOIN turn AS next USING (agent)
    WHERE one.id < next.id AND next.created < one.ended"""
UNSETTLED = """
    SELECT EXISTS (SELECT FROM mail WHERE wakes AND NOT handled) OR EXISTS (SELECT FROM turn WHERE ended IS NULL)
        OR EXISTS (SELECT FROM issue WHERE status <> 'done' OR step <> '')"""


@pytest.mark.timeout(600)
async def test_three_workers_run_300_turns_under_kills_a_partition_and_a_database_restart(product, model, repository):
    chance = random.Random(int(os.environ.get("FLEET_SEED", 0)))
    model.script.scout = echoes = Echoes(0.05)
    product.settings |= {"NETWORK_SECONDS": "6", "WORKER_AWAY_SECONDS": "1"}
    async with Fleet(product, model, repository).running() as fleet:
        names = ["one", "two", "three"]
        for name in names:
            fleet.launch(name, fleet.invite(name, "--label", "pool", "--when-away", "move" if name == "two" else "ask"))

        async def work_until(condition, what):
            async def step():
                await fleet.keep_busy()
                for ask in await asks.open_in(fleet.workspace):
                    if ask.kind == "merge":
                        await ask_effects.decide(fleet.owner, ask, ask.card.option("merge"))
                await asyncio.sleep(0.05)
                return await condition()

            await eventually(step, what, 2 * PATIENCE)

        async def until_turn(number):
            await work_until(lambda: fetch_value(f"SELECT ({ANSWERED}) >= $1", number), f"turn {number}")

        async def kill_one(wish):
            await person_messages.say(fleet.owner, fleet.home, f"please add {wish}")
            await until_turn(await fetch_value(ANSWERED) + chance.randrange(20, 40))
            fleet.islands[name := chance.choice(names)].kill()
            fleet.launch(name)

        async with fleet.in_store():
            await fleet.until_ready(3)
            await fleet.hire_scouts(9, "pool")
            for role in ("builder", "reviewer"):
                await agent_placement.set_label(fleet.owner, fleet.workspace, role, "pool")
            await kill_one(WISHES[0])
            await kill_one(WISHES[1])
            assert await fetch_value("SELECT count(DISTINCT worker) FROM agent WHERE name = ANY($1)", fleet.scouts) > 1

            on_two = "SELECT count(*) FROM agent JOIN worker ON worker.id = worker WHERE worker.name = 'two' AND placed"
            await fleet.hire_scouts(3, "two")
            await work_until(lambda: fetch_value(f"SELECT ({on_two}) >= 3"), "agents on two")
            await agent_placement.set_label(fleet.owner, fleet.workspace, "scout", "pool")
            fleet.islands["two"].cut(fleet.port)
            await work_until(lambda: fetch_value(f"SELECT ({on_two} AND NOT retired) = 0"), "its agents to move")
            fleet.islands["two"].mend(fleet.port)

            await until_turn(200)
            await person_messages.say(fleet.owner, fleet.home, f"please add {WISHES[2]}")
            await fleet.keep_busy()
            (postgres := product.postgres()).kill()
            await eventually(lambda: product.postgres() not in (None, postgres), "a new Postgres")
        async with fleet.in_store():
            await until_turn(300)
            fleet.scouts = []
            await work_until(lambda: fetch_value(f"SELECT NOT ({UNSETTLED})"), "everything to be done")
            replies = " ".join(row[0] for row in await fetch("SELECT text FROM event WHERE kind = 'reply'"))
            assert Counter(PING.findall(replies)) == Counter(fleet.pings)
            assert echoes.overlaps == [] and await fetch_value(OVERLAPS) == 0
            assert await fetch_value("SELECT count(*) FROM turn WHERE outcome = 'interrupted'") > 0
            assert await fetch_value("SELECT count(*) FROM agent WHERE issue IS NOT NULL AND worker IS NULL") == 0
        assert sorted(repository.subjects()) == ["Add alpha", "Add beta", "Add gamma", "First"]
        wait_until(lambda: {row["state"] for row in product.json("worker", "list")} == {"running"}, "all to be back")
        outputs = [product.output, *(each.output for each in fleet.machines.values())]
        assert all("run in a sandbox" in output and "Traceback" not in output for output in outputs), outputs


def test_no_piece_of_an_invitation_looks_like_an_option():
    invitation = worker_acts.Invitation(1, "postgresql://", random.Random(1).randbytes(2000).hex(), {})
    assert "-" not in invitation.code and worker_acts.read(invitation.code) == invitation


async def test_an_invitation_opens_rows_over_tls_alone_until_its_worker_is_removed(product, repository, tmp_path):
    product.settings |= {"MODEL": "scripted", "PERMISSIONS": "ask"}
    assert "not a private" in product.refusal("worker", "invite", "--address", "8.8.8.8")
    code = product.json("worker", "invite", "--address", "127.0.0.1", "--port", free_port())["command"].split()[-1]
    url, cluster = worker_acts.read(code).url, Cluster(product.home)
    owner = cluster.join() | {"host": "127.0.0.1"}
    try:
        for stranger in ({"dsn": url, "ssl": False}, owner):
            with pytest.raises(asyncpg.InvalidAuthorizationSpecificationError, match="pg_hba"):
                await asyncpg.connect(**stranger)
        connection = await asyncpg.connect(url, ssl="require")
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            await connection.execute("DROP TABLE mail CASCADE")

        (tmp_path / "other").mkdir()
        other = Product(tmp_path / "other")
        assert "not a whole invitation" in other.refusal("worker", "join", code[:-20])
        assert "a team of its own" in product.refusal("worker", "join", code)
        impostor = replace(worker_acts.read(code), certificate=remote_access._key_and_certificate()[1].decode())
        assert "certificate" in other.refusal("worker", "join", impostor.code)
        assert "has joined as worker-1" in other.ok("worker", "join", "--no-start", code[:70], code[70:])
        assert 'permissions = "ask"' in (other.home / "config.toml").read_text()
        assert "on the main machine" in other.refusal("up", repository.path)

        product.ok("worker", "remove", "worker-1")
        await eventually(connection.is_closed, "its connection to be ended")
        assert "new invitation" in other.refusal("worker", "list")
    finally:
        cluster.leave()


async def test_up_outlasts_a_silent_network_to_an_outside_postgres(product, telegram, model, repository, new_database):
    at, passing = await new_database(), asyncio.Event()
    connect = partial(asyncio.open_unix_connection, f"{at['host']}/.s.PGSQL.{at['port']}")
    async with await asyncio.start_server(partial(carry_over, connect, passing), "127.0.0.1", 0) as network:
        url = f"postgresql://{at['user']}:{at['password']}@127.0.0.1:{network.sockets[0].getsockname()[1]}"
        product.settings |= {"DATABASE_URL": f"{url}/{at['database']}", "NETWORK_SECONDS": "4"}
        product.use_model(model)
        product.use_telegram(telegram)
        passing.set()
        await asyncio.to_thread(product.up, repository.path)
        passing.clear()
        telegram.say(ANN, "ping-1")
        await asyncio.to_thread(product.printed, "Postgres went away")
        passing.set()
        await asyncio.to_thread(telegram.wait_for, ANN, "Heard ping-1")
        assert "give it with --address" in await asyncio.to_thread(product.refusal, "worker", "invite")
        assert await asyncio.to_thread(product.stop) == 0 and "Traceback" not in product.output


def test_sigterm_lets_the_running_turn_answer_and_keeps_a_later_message(product, telegram, model, repository, hold):
    model.script.ceo = lambda request: hold.wait() and " ".join(["Heard", *PING.findall(request.last.text)])
    product.use_model(model)
    product.use_telegram(telegram)
    product.up(repository.path)
    telegram.say(ANN, "ping-1")
    wait_until(lambda: model.requests, "the turn")
    product.process.terminate()
    product.printed("Stopping")
    product.ok("say", "--no-wait", "ping-2")
    hold.set()
    assert product.process.wait(PATIENCE) == 0
    assert [message.text for message in telegram.messages(ANN)] == ["Heard ping-1"]
    product.up()
    telegram.wait_for(ANN, "ping-2")


@pytest.mark.timeout(600)
async def test_a_worker_proves_a_change_and_nothing_is_lost_when_it_is_killed_in_the_next_check(
    product, model, repository, own_python
):
    """The check fails anywhere but on a worker, until the second change, with which it hangs only there."""
    on_worker = "pwd | grep -q /state/checks/"
    hangs = {"hang.txt": "yes\n"}
    there = "[ ! -f hang.txt ] || { touch ~/hanging; sleep 600; }"
    repository.commit(PROJECT | {"where.sh": f"if {on_worker}; then {there}; else [ -f hang.txt ]; fi\n"})
    edits = [[lambda request, each=each: write(request, *each) for each in files.items()] for files in (FIX, hangs)]
    model.script.builder = for_each_mail(*([*each, submit()] for each in edits))
    async with Fleet(product, model, repository).running() as fleet:
        fleet.launch("one", fleet.invite("one"))

        async def card_for(wish):
            async def find():
                return next((ask for ask in await asks.open_in(fleet.workspace) if wish in ask.card_data), None)

            return await eventually(find, f"a card for {wish}", 2 * PATIENCE)

        async with fleet.in_store():
            await fleet.until_ready(1)
            (source,) = await sources.of(fleet.workspace)
            await source_acts.configure_source(fleet.owner, source, check=f"sh where.sh && {CHECK}")
            await person_messages.say(fleet.owner, fleet.home, "please add alpha")
            assert "✅ Proven: test_refund fails without this change" in (await card_for("alpha")).card.text
            await source_acts.configure_source(fleet.owner, source, check="sh where.sh")
            await person_messages.say(fleet.owner, fleet.home, "please add beta")
            theirs = fleet.machines["one"].home
            await eventually(lambda: list(theirs.glob("checks/*/*/.*.home/hanging")), "the check to begin there")
            fleet.islands["one"].kill()
            await agent_placement.set_label(fleet.owner, fleet.workspace, "reviewer", "main")
            card = await card_for("beta")
            assert "✅ Checks passed" in card.card.text and "second try" not in card.card.text
            assert await fetch_value("SELECT count(*) FROM errand WHERE of_worker <> 0") == 0
