import asyncio
import json
import os
import pwd
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import asyncpg
import psutil
import pytest

from core.base.store import locks
from core.base.store.binaries import require_binaries
from core.base.store.cluster import Cluster
from tests.waiting import eventually, wait_until

IS_ROOT = os.geteuid() == 0
DOCKER_CAPABILITIES = "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+sys_chroot"


class State:
    """A state folder, and the processes that use it."""

    def __init__(self, home, uid=None):
        self.home, self.uid, self.users = home, uid, []

    @property
    def data(self):
        return self.home / "postgres" / "data"

    def user(self, *wrapper, **variables):
        script = Path(__file__).with_name("cluster_user.py")
        path = f"{os.environ['PATH']}:{require_binaries(self.home.parent).folder}"
        process = subprocess.Popen(
            [*wrapper, sys.executable, "-I", script, self.home, *([str(self.uid)] if self.uid else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"PATH": path} | variables,
            start_new_session=True,
        )
        self.users.append(process)
        return process

    def postmaster(self):
        return psutil.Process(int((self.data / "postmaster.pid").read_text().split()[0]))

    def runs(self):
        return locks.is_held(self.home / "postgres" / "alive.lock")

    def close(self):
        for process in self.users:
            process.kill()
            process.communicate()
        Cluster(self.home).leave()


def tell(user, *requests):
    print(*requests, sep="\n", file=user.stdin, flush=True)


def answer(user):
    return json.loads(user.stdout.readline())


def call(user, request):
    tell(user, request)
    return answer(user)


def kill(user):
    os.killpg(user.pid, signal.SIGKILL)
    user.wait()


async def value(address, query):
    connection = await asyncpg.connect(**address)
    try:
        return await connection.fetchval(query)
    finally:
        await connection.close()


@pytest.fixture(params=["root", "plain"] if IS_ROOT else ["plain"])
def state(request):
    uid = pwd.getpwnam("nobody").pw_uid if IS_ROOT and request.param == "plain" else None
    with tempfile.TemporaryDirectory() as folder:
        if uid:
            os.chown(folder, uid, uid)
        state = State(Path(folder).resolve() / "state", uid)
        yield state
        state.close()


@pytest.fixture
def own_state(tmp_path):
    state = State(tmp_path / "state")
    yield state
    state.close()


async def test_it_is_private_and_takes_nothing_from_the_users_environment(state):
    hostile = {"LC_ALL": "xx_XX.latin1", "PGPORT": "1", "PGDATA": "/nowhere", "PGOPTIONS": "-x", "A_TOKEN": "hush"}
    address = call(state.user(**hostile), "join")

    assert await value(address, "show server_encoding") == "UTF8"
    assert await value(address, "show fsync") == "on"
    assert await value(address, "show listen_addresses") == ""
    with pytest.raises(asyncpg.InvalidPasswordError):
        await value(address | {"password": "a guess"}, "select 1")
    assert state.postmaster().uids().effective != 0
    with suppress(psutil.AccessDenied):  # In a container, even root may not look into another account's process.
        assert "A_TOKEN" not in state.postmaster().environ()
    assert address["password"] not in (state.home / "postgres" / "postgres.log").read_text()
    everything = [state.home.parent, state.home, *state.home.rglob("*")]
    assert [path for path in everything if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)] == []


async def test_a_long_path_with_odd_characters_works_and_keeps_its_data_when_moved(state):
    state.home = state.home.with_name('it\'s my "state", é $HOME ' + "x" * 120)
    user = state.user()
    await value(call(user, "join"), "create table kept as select 'é😀' as word")
    call(user, "leave")
    assert not state.runs()

    state.home = state.home.rename(state.home.with_name("a b,c"))

    assert await value(call(state.user(), "join"), "select word from kept") == "é😀"


async def test_it_runs_until_the_last_of_many_leaves(state):
    users = [state.user() for _ in range(4)]
    for user in users:
        tell(user, "join")
    addresses = [answer(user) for user in users]
    assert len({await value(address, "select pg_postmaster_start_time()") for address in addresses}) == 1

    for user in users[1:]:
        call(user, "leave")
    assert await value(addresses[0], "select 1") == 1
    call(users[0], "leave")
    assert not state.runs()

    async def come_and_go(user):
        for _ in range(8):
            assert await value(await asyncio.to_thread(call, user, "join"), "select 1") == 1
            await asyncio.to_thread(call, user, "leave")

    await asyncio.gather(*map(come_and_go, users))
    assert not state.runs()


async def test_it_outlives_a_killed_user_and_the_next_one_adopts_and_stops_it(state):
    first, second = state.user(), state.user()
    call(first, "join")
    orphan = state.postmaster()
    kill(first)

    assert await value(call(second, "join"), "select 1") == 1
    assert state.postmaster() == orphan
    call(second, "leave")
    assert not state.runs()


@pytest.mark.parametrize("initdb_too", [False, True])
async def test_a_kill_while_it_is_being_made_leaves_nothing_in_the_way(state, initdb_too):
    first, second = state.user(), state.user()
    tell(first, "join")
    wait_until((state.data.with_suffix(".new") / "PG_VERSION").exists)
    children = psutil.Process(first.pid).children()
    kill(first)
    for initdb in children * initdb_too:
        with suppress(psutil.NoSuchProcess):
            initdb.kill()

    assert await value(call(second, "join"), "select 1") == 1


async def test_joining_again_revives_a_killed_postgres_though_a_backend_is_busy(state):
    user = state.user()
    address = call(user, "join")
    await value(address, "create table kept as select 7 as number")
    busy = asyncio.create_task(value(address, "do $$ begin loop end loop; end $$"))
    await eventually(lambda: value(address, "select count(*) from pg_stat_activity where query like 'do %'"))

    state.postmaster().kill()

    assert call(user, "join") == address
    assert await value(address, "select number from kept") == 7
    with pytest.raises((asyncpg.PostgresError, OSError)):
        await busy


async def test_stale_lock_files_that_name_a_living_process_neither_block_it_nor_harm_that_process(state):
    user = state.user()
    call(user, "join")
    owner = state.data.stat()
    state.postmaster().kill()
    wait_until(lambda: not state.runs())
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=owner.st_uid if IS_ROOT else None) as bystander:
        for path in (state.data / "postmaster.pid", state.data / ".s.PGSQL.5432.lock"):
            path.write_text(f"{bystander.pid}\n" + path.read_text().partition("\n")[2])

        call(user, "leave")
        assert await value(call(user, "join"), "select 1") == 1
        assert bystander.poll() is None


async def test_a_join_waits_out_the_recovery_after_a_backend_is_killed(own_state):
    user = own_state.user()
    address = call(user, "join")
    victim, witness = await asyncpg.connect(**address), await asyncpg.connect(**address)

    os.kill(victim.get_server_pid(), signal.SIGKILL)
    await eventually(witness.is_closed)

    assert await value(call(user, "join"), "select 1") == 1


def test_a_child_of_a_user_does_not_count_as_one(own_state):
    cluster = Cluster(own_state.home)
    cluster.join()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, close_fds=False):
        cluster.join()
        cluster.leave()
        assert not own_state.runs()


def test_a_failed_start_is_one_sentence_with_the_cause(own_state):
    user = own_state.user()
    call(user, "join")
    call(user, "leave")
    (own_state.data / "global" / "pg_control").write_bytes(b"")

    refusal = call(user, "join")["refusal"]

    assert refusal.startswith("Postgres did not start: ")
    assert "pg_control" in refusal
    assert "\n" not in refusal


def test_a_state_folder_that_is_a_file_is_refused(own_state):
    own_state.home.touch()

    assert str(own_state.home) in call(own_state.user(), "join")["refusal"]


@pytest.mark.skipif(not IS_ROOT, reason="only root's data belongs to another account")
async def test_a_state_folder_that_root_copied_still_opens(own_state):
    user = own_state.user()
    call(user, "join")
    call(user, "leave")
    own_state.home = shutil.copytree(own_state.home, own_state.home.with_name("copy"))

    assert await value(call(own_state.user(), "join"), "select 1") == 1


@pytest.mark.skipif(not (IS_ROOT and shutil.which("setpriv")), reason="needs root, to give up some of its rights")
async def test_root_needs_no_more_rights_than_docker_gives(own_state):
    user = own_state.user("setpriv", f"--bounding-set={DOCKER_CAPABILITIES}", "--no-new-privs")

    assert await value(call(user, "join"), "select 1") == 1
    call(user, "leave")
    assert not own_state.runs()


@pytest.mark.skipif(not (IS_ROOT and shutil.which("setpriv")), reason="needs root, to give up some of its rights")
def test_a_root_that_cannot_become_another_account_is_told_what_to_do(own_state):
    user = own_state.user("setpriv", "--bounding-set=-all")

    assert "run pocketcrew as a plain user" in call(user, "join")["refusal"]
