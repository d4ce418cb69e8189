"""Agents on other machines, each of which is a state folder and a presence in the test's own process."""

import asyncio
import re
from contextlib import AsyncExitStack

import asyncpg
import PIL.Image
import pytest

from bot.cli.process.own_engines import own_engines
from core.base.sandbox.machine import start_machine
from core.base.store import store_session
from core.base.store.database import DB, fetch_value
from core.base.store.presence_connection import be_present
from core.base.system import worker_home
from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.base.system.settings import with_values
from core.control.actions.admin import source_acts, worker_acts
from core.control.actions.agents import agent_placement
from core.control.actions.delivery import takeover_git
from core.control.actions.lifecycle import issue_cancel
from core.control.actions.messages import person_messages
from core.control.triggers.watchdog_loop import patrol
from core.control.turns import worker_loop
from core.control.turns.drain import Shutdown
from core.team.agents.agents import Role
from core.team.agents.workers import Worker
from core.team.automation import watchdogs
from core.team.messages import mail
from core.team.turns import leases
from core.team.turns.leases import Lease, LeaseLost, Turn
from core.team.workspace import attachment_files
from core.work.checkouts import worker_clones
from core.work.checkouts.clones import Clone
from core.work.issues import record
from core.work.repositories import folders, source_inspection
from tests.engines import put_on
from tests.fakes.model import Call
from tests.fakes.scripts import for_each_mail, in_order, read, run, submit, write
from tests.repositories import CHECK, FILES, UserRepository
from tests.waiting import eventually


class RunningWorker:
    def __init__(self, crew, row, home):
        self.crew, self.id, self.home = crew, row.id, home
        self._running = AsyncExitStack()

    async def start(self, **values):
        self.machine = await start_machine(with_values(self.crew.settings, {"home": self.home} | values))
        presence, self.shutdown = await self._running.enter_async_context(be_present()), Shutdown()
        engines = await self._running.enter_async_context(own_engines(self.machine))
        row = await Worker.get(self.id)
        assert await worker_loop.report_in(self.machine, presence, row)
        task = asyncio.create_task(worker_loop.run_worker(self.machine, engines, presence, row, self.shutdown))
        self._running.push_async_callback(asyncio.wait, [task])
        self._running.callback(task.cancel)
        sql = "SELECT '' = ANY(accounts) FROM worker WHERE id = $1"
        await eventually(lambda: fetch_value(sql, self.id), "it to have tried its model")

    async def kill(self):
        await self._running.aclose()


@pytest.fixture
async def add_worker(crew, tmp_path):
    made = []

    async def add(name, *labels, moves=False, start=True):
        row = await worker_acts.enrol(crew.owner, name, labels, moves=moves)
        (home := tmp_path / f"{name}'s-state").mkdir()
        worker_home.note_worker(home, row.id)
        made.append(worker := RunningWorker(crew, row, home))
        if start:
            await worker.start()
        return worker

    yield add
    for worker in made:
        await worker.kill()


async def place(crew, **labels):
    for name, label in labels.items():
        await agent_placement.set_label(crew.owner, crew.workspace, name, label)


def runs(command):
    return lambda request: run(request, command)


def held(hold):
    return lambda request: hold.wait() and "Too late."


async def requests_of(crew, role, count):
    await eventually(lambda: len(crew.requests(role)) >= count, f"{count} requests of the {role}")


@pytest.mark.parametrize("engine", ["builtin", "claude"])
async def test_a_change_is_built_on_one_worker_reviewed_on_another_and_merged_as_the_users(
    crew, add_worker, monkeypatch, engine
):
    crew.repository.write({".env": "KEY=1\n"})
    crew.repository.git("tag", "-a", "v1.2", "-m", "A release")
    await source_acts.configure_source(crew.owner, crew.source, setup="echo made > made.txt", files=[".env"])
    await put_on(crew, engine, *["builder"] * (engine != "builtin"), monkeypatch=monkeypatch)
    crew.cast.builder = in_order(runs("pwd; cat .env made.txt; git describe; echo alpha > alpha.txt"), submit())
    verdict = Call("submit_review", {"verdict": "approve"})
    crew.cast.reviewer = in_order(
        lambda request: read(request, re.search(r"(/\S+) \(your", request.system)[1] + "/alpha.txt"), verdict
    )
    await crew.start()
    big, small = await add_worker("big", "gpu"), await add_worker("small")
    await place(crew, builder="gpu", reviewer="small")
    await crew.answer(await crew.to_card("alpha"), "merge")
    issue = await crew.issue(status="done", step="")
    assert f"{big.home}/issues/" in crew.results("builder")[0] and "KEY=1\nmade\nv1.2" in crew.results("builder")[0]
    assert str(small.home) in crew.requests("reviewer")[0].system and "alpha" in crew.results("reviewer")[0]
    assert crew.repository.git("show", "--format=%an", "--name-only").split("\n") == ["Ann Example", "", "alpha.txt"]
    assert (await crew.agent("ceo")).worker is None and "unmerged" not in await record.as_text(issue)
    await big.kill()
    await big.start()
    await eventually(lambda: not folders.workspace_of(big.home, issue).exists(), "the worker to clear its clone away")
    assert await fetch_value("SELECT count(*) FROM loan") == 0


async def test_a_conflict_and_a_submodule_reach_the_workers_clone_from_a_shallow_repository(crew, add_worker, tmp_path):
    theirs, library = crew.repository, UserRepository(tmp_path / "library", {"lib.txt": "first"})
    theirs.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "vendor/lib")
    theirs.commit({"second.txt": "x"})
    (theirs.path / ".git/shallow").write_text(theirs.git("rev-parse", "HEAD") + "\n")
    crew.cast.builder = for_each_mail(
        [runs("git log --oneline | wc -l; echo builder > notes.txt"), submit()],
        [runs("cat vendor/lib/lib.txt notes.txt; echo both > notes.txt"), submit(), Call("git_log", {})],
    )
    await crew.start()
    await add_worker("big")
    await place(crew, builder="big")
    ask = await crew.to_card("alpha")
    library.commit({"lib.txt": "second"})
    theirs.git("-C", "vendor/lib", "pull", "--quiet")
    theirs.git("add", "vendor/lib")
    theirs.commit({"notes.txt": "user"})
    library.path.rename(tmp_path / "out of reach")
    await crew.answer(ask, "merge")
    await crew.answer(await crew.ask("merge"), "merge")
    await crew.issue(status="done")
    first, _, again, *_ = crew.results("builder")
    assert first.split()[-1] == "1" and "second<<<<<<<" in again
    assert theirs.git("diff", "--name-only", "main^", "main") == "notes.txt" and theirs.read("notes.txt") == "both\n"


async def test_a_plain_folder_is_built_on_by_a_worker(crew, add_worker, tmp_path):
    (folder := tmp_path / "site").mkdir()
    (folder / "check.sh").write_text(FILES["check.sh"])
    await source_acts.remove_source(crew.owner, crew.source)
    found = await source_inspection.inspect(crew.settings.home, folder)
    await source_acts.configure_source(
        crew.owner, (await source_acts.add_source(crew.owner, crew.workspace, found)).facts, check=CHECK
    )
    await crew.start()
    big = await add_worker("big")
    await place(crew, builder="big", ceo="big")
    await crew.answer(await crew.to_card("alpha"), "merge")
    await crew.issue(status="done")
    assert (folder / "alpha.txt").read_text() == "alpha\n"
    assert str(big.home) in crew.requests("ceo")[0].system and str(folder) not in crew.requests("ceo")[0].system


async def test_work_waits_for_a_machine_that_is_away_until_a_person_moves_it(crew, add_worker, hold):
    crew.cast.builder = in_order(
        runs("echo one > one.txt; git add .; git commit -qm mine; echo two > two.txt"),
        held(hold),
        runs("pwd; git log -1 --format=%s; cat one.txt two.txt"),
        submit(),
    )
    await crew.start(worker_away_seconds="0.1")
    first = await add_worker("first", "pool")
    await place(crew, builder="pool")
    await crew.say("please add alpha")
    await requests_of(crew, "builder", 2)
    builder, second = await crew.agent("builder-1"), await add_worker("second", "pool")
    lost = Lease(await leases.running(builder.id), builder, await Role.get(builder.role))
    await first.kill()
    ask = await crew.ask("machine")
    assert ask.card.title == "The machine first is away" and "builder-1" in ask.card.text
    assert (await Turn.get(lost.turn.id)).outcome == "interrupted" and len(crew.requests("builder")) == 2

    clone = await Clone.of(first.machine, await crew.issue())
    (clone.folder / "late.txt").write_text("late")
    with pytest.raises(LeaseLost):
        await worker_clones.store(clone, lost)

    await crew.answer(ask, "move")
    await crew.answer(await crew.ask("merge"), "merge")
    issue = await crew.issue(status="done", step="")
    assert "A summary from pocketcrew's records" in crew.requests("builder")[2].texts("user")[0]
    assert str(second.home) in crew.results("builder")[0] and "mine\none\ntwo" in crew.results("builder")[0]
    assert crew.repository.git("show", "--format=", "--name-only").split() == ["one.txt", "two.txt"]

    await first.start()
    await eventually(lambda: not clone.folder.exists(), "the old clone to go")
    branch = re.search(r"unstored-\w+", await record.as_text(issue))[0]
    assert await Repository(folders.mirror(first.home, crew.source)).run("show", f"{branch}:late.txt") == "late"


async def test_the_card_goes_when_the_machine_is_back_and_one_that_may_move_asks_nothing(crew, office, add_worker):
    await crew.start(worker_away_seconds="0.1")
    laptop = await add_worker("laptop")
    await office.hire("scout", "sam")
    await office.command("/machines sam laptop")
    await person_messages.say(crew.owner, crew.home, "one", to="sam")
    await crew.heard("42")
    await office.command("/machines sam any")
    await laptop.kill()
    await person_messages.say(crew.owner, crew.home, "two", to="sam")
    ask = await crew.ask("machine")
    assert re.search(r"laptop: away since .* Its agents: sam\.", await office.command("/machines"))
    await laptop.start()
    await requests_of(crew, "scout", 2)
    await eventually(lambda: fetch_value("SELECT outcome LIKE '%is back%' FROM ask WHERE id = $1", ask.id), "no card")
    assert str(laptop.home) in crew.requests("scout")[1].system

    await crew.idle()
    await worker_acts.change(crew.owner, "laptop", None, moves=True)
    await laptop.kill()
    await person_messages.say(crew.owner, crew.home, "three", to="sam")
    await crew.heard("laptop is away, so another machine takes sam.")
    await requests_of(crew, "scout", 3)
    assert str(laptop.home) not in crew.requests("scout")[2].system and not await office.cards("machine")


async def test_agents_spread_over_the_machines_that_have_their_account_and_label(crew, office, add_worker, hold):
    crew.cast.scout = held(hold)
    await crew.start()
    good, broken = await add_worker("good"), await add_worker("broken", "gpu", start=False)
    await Worker.update({Worker.accounts: ["other"]}).where(Worker.id == broken.id)
    with pytest.raises(Refusal, match="choose broken, good, gpu, main or any"):
        await office.command("/machines scout tpu")
    names = [(await office.hire("scout", f"s{number}")).name for number in range(5)]
    await place(crew, s4="gpu")
    for name in names:
        await person_messages.say(crew.owner, crew.home, "hello", to=name)
    await requests_of(crew, "scout", 4)
    assert [(await crew.agent(name)).worker for name in names[:4]].count(good.id) == 2
    await crew.heard("No machine that is called or labelled gpu is running")
    await broken.start()
    await requests_of(crew, "scout", 5)
    assert (await crew.agent("s4")).worker == broken.id


async def test_files_go_both_ways_and_the_users_own_checkout_is_read_where_it_is(crew, office, add_worker):
    picture, note = (
        attachment_files.new_path(crew.settings.home, crew.workspace, name) for name in ("shot.png", "note.txt")
    )
    PIL.Image.new("RGB", (8, 8)).save(picture)
    note.write_bytes(words := b"a long note\n" * 500_000)
    crew.repository.write({"uncommitted.txt": "x"})
    crew.cast.scout = in_order(
        lambda request: Call("send_file", {"path": re.search(r"see (.*note.txt)", request.last.text)[1]}),
        Call("git_status", {}),
        Call("search_knowledge", {"query": "shop"}),
    )
    await crew.start()
    big = await add_worker("big")
    await office.hire("scout", "sam")
    await place(crew, sam="big")
    await person_messages.say(crew.owner, crew.home, f"see {note}.", to="sam", attachments=[picture])
    await crew.heard("Done.")
    first, (sent,) = crew.requests("scout")[0], await crew.events("file")
    assert len(first.images) == 1 and f"see {big.home}/files/" in first.last.text
    assert (
        attachment_files.named(crew.settings.home, crew.workspace, attachment_files.name_of(sent.path)).read_bytes()
        == words
    )
    assert sent.path.startswith(str(crew.settings.home)) and "uncommitted.txt" in crew.results("scout")[1]
    assert await fetch_value("SELECT (SELECT count(*) FROM errand) + (SELECT count(*) FROM errand_part)") == 0


async def test_taking_over_and_cancelling_get_what_a_worker_has_written_so_far(crew, add_worker, hold):
    crew.cast.builder = lambda request: held(hold)(request) if request.texts("result") else write(request, "a.txt", "a")
    await crew.start()
    await add_worker("big")
    await place(crew, builder="big")
    await crew.say("please add alpha and please add beta")
    await requests_of(crew, "builder", 4)
    assert ((await takeover_git.take(crew.machine, crew.owner, crew.workspace, 1)).folder / "a.txt").read_text() == "a"
    await issue_cancel.cancel_as_person(crew.owner, crew.workspace, 2)
    await crew.heard("The unmerged work of #2 is kept")
    assert (
        await Repository(folders.mirror(crew.settings.home, crew.source)).run("show", "pocketcrew/issue-2:a.txt") == "a"
    )


async def test_draining_lets_a_turn_finish_starts_no_other_and_parks_one_that_is_too_slow(
    crew, office, add_worker, hold
):
    await crew.start()
    big = await add_worker("big")
    await office.hire("scout", "sam")
    await place(crew, sam="big")
    crew.cast.scout = in_order(held(hold), Call("git_log", {}), lambda request: never.wait(), "At last.")
    never = type(hold)()
    await person_messages.say(crew.owner, crew.home, "one", to="sam")
    await requests_of(crew, "scout", 1)
    big.shutdown.is_ending.set()
    sam = await crew.agent("sam")
    await eventually(lambda: fetch_value("SELECT slots = 0 FROM worker"), "it to take no more")
    hold.set()
    await big.shutdown.is_over.wait()
    assert (await leases.latest(sam.id)).answer == "Too late."
    await person_messages.say(crew.owner, crew.home, "two", to="sam")
    await big.kill()
    assert len(crew.requests("scout")) == 1

    await big.start(drain_seconds="0")
    await requests_of(crew, "scout", 3)
    big.shutdown.is_ending.set()
    await big.shutdown.is_over.wait()
    assert (await leases.latest(sam.id)).outcome == "interrupted" and await mail.will_wake(sam.id)
    await worker_acts.remove(crew.owner, "big", is_embedded=False)
    await crew.heard("At last.")
    never.set()


async def test_what_is_submitted_is_what_the_worker_has_and_never_lacks_a_submodules_edit(
    crew, add_worker, hold, tmp_path
):
    library = UserRepository(tmp_path / "library", {"lib.txt": "first"})
    crew.repository.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    crew.repository.commit({"second.txt": "x"})
    crew.cast.builder = in_order(
        runs("echo edit > lib/lib.txt; echo a > a.txt"),
        submit(),
        runs("git -C lib checkout -q ."),
        lambda request: hold.wait() and submit(),
    )
    await crew.start()
    await add_worker("big")
    await place(crew, builder="big")
    await crew.say("please add alpha")
    await requests_of(crew, "builder", 4)
    await fetch_value("UPDATE loan SET bundle = ''")  # as an older backup has it
    hold.set()
    assert "a.txt" in (await crew.ask("merge")).card.text and "inside a submodule" in crew.results("builder")[1]


async def test_an_agents_watchdogs_look_where_they_can_see_and_end_with_their_machine(crew, office, add_worker):
    crew.cast.scout = in_order(
        [Call("watch", {"kind": "event", "target": "commit"}), Call("watch", {"kind": "file", "target": "."})]
    )
    await crew.start(worker_away_seconds="0.1")
    big = await add_worker("big", moves=True)
    await office.hire("scout", "sam")
    await place(crew, sam="big")
    await person_messages.say(crew.owner, crew.home, "watch", to="sam")
    await crew.heard("Done.")
    commits, folder = await watchdogs.of(crew.workspace)
    await patrol(crew.machine, commits.id)
    commits = await watchdogs.find(commits.id)
    assert crew.repository.git("rev-parse", "main") in commits.state
    await patrol(crew.machine, folder.id)
    assert not commits.news and (await watchdogs.find(folder.id)).state == folder.state

    await place(crew, sam="any")
    await big.kill()
    await crew.heard("big is away, so another machine takes sam.")
    await patrol(crew.machine, folder.id)
    await requests_of(crew, "scout", 3)
    assert "The machine that it watched on has gone." in crew.requests("scout")[2].last.text


async def test_a_follow_up_on_a_worker_is_judged_by_that_workers_clone(crew, add_worker):
    await add_worker("attic")
    await place(crew, builder="attic")
    await crew.start()
    old = await crew.to_card("alpha")
    await crew.idle()
    crew.cast.builder = in_order("It is right.")
    await person_messages.say(crew.owner, crew.home, "Is it right?", to="builder-1")
    assert (await crew.ask("merge", "changed nothing")).subject == old.subject
    crew.cast.builder = in_order(lambda request: write(request, "more.txt", "more"), "Done.", submit())
    await person_messages.say(crew.owner, crew.home, "Add more.", to="builder-1")
    await crew.ask("merge", "more.txt")
    assert "changes that you have not submitted" in "".join(crew.requests("builder")[-1].texts("user"))


async def test_work_that_git_ignores_on_a_worker_is_told_of_and_can_be_included(crew, add_worker):
    including = Call("submit_work", {"summary": "Adds it.", "include": ["sample.log"]})
    crew.cast.builder = in_order(lambda request: write(request, "sample.log", "1\n"), submit(), including)
    await crew.start()
    await add_worker("big")
    await place(crew, builder="big")
    await crew.answer(await crew.to_card("alpha"), "merge")
    await crew.issue(status="done")
    assert "would be lost: sample.log" in crew.results("builder")[1] and crew.repository.read("sample.log") == "1\n"


@pytest.mark.parametrize("holding", ["its workspace", "its place"])
async def test_a_worker_that_falls_silent_in_mid_statement_is_shut_out(crew, add_worker, holding):
    """A connection that has prepared a statement and not run it is what a cut between the two leaves."""
    worker = await Worker.get((await add_worker("attic", start=False)).id)
    await crew.start(network_seconds="3")
    silent = await asyncpg.connect(**DB.config)
    await silent.execute(store_session._over_a_network(3, is_worker=True) + "; SET idle_session_timeout = 3000")
    if holding == "its place":
        await silent.execute(f"SELECT pg_advisory_lock({worker.lock})")
    else:
        await silent.execute("BEGIN; SELECT FROM workspace FOR NO KEY UPDATE")
    await silent.prepare("SELECT 1")
    await eventually(silent.is_closed, "its connection to be ended")
    assert not await worker.is_present()
    await crew.say("ping-1")
    await crew.heard("Heard ping-1")


ON_A_WORKER = "pwd | grep -q -e -state/checks/"


async def test_a_worker_runs_the_users_hooks_and_the_merge_queues_check_in_its_sandbox(crew, add_worker):
    crew.repository.write({".env": "KEY=1\n", ".git/hooks/pre-commit": f"#!/bin/sh\n{ON_A_WORKER} && ! ls ugly.txt\n"})
    (crew.repository.path / ".git/hooks/pre-commit").chmod(0o755)
    check = f"{ON_A_WORKER} && grep KEY .env && ! ls {crew.settings.home}/mirrors"
    await source_acts.configure_source(crew.owner, crew.source, check=check, files=[".env"])
    crew.cast.builder = for_each_mail([runs("touch ugly.txt"), submit()], [runs("mv ugly.txt neat.txt"), submit()])
    await crew.start()
    worker = await add_worker("big")
    card = await crew.to_card("alpha")
    assert "The pre-commit hook exited" in await record.as_text(await crew.issue())
    (crew.repository.path / ".git/hooks/pre-commit").unlink()
    crew.repository.commit({"other.txt": "moved on"})
    await crew.answer(card, "merge")
    await crew.issue(status="done")
    assert not list(folders.checks_for_main(worker.home).iterdir())


@pytest.mark.parametrize("fault", ["lacks a tool", "has no sandbox", "is not for builders"])
async def test_a_check_stays_with_the_main_machine_where_a_worker_would_not_be_as_good(crew, add_worker, fault):
    check = f"! {ON_A_WORKER}" if fault == "lacks a tool" else f"if {ON_A_WORKER}; then echo there >> notes.txt; fi"
    await source_acts.configure_source(crew.owner, crew.source, check=check)
    await crew.start()
    worker = await add_worker("big", start=False)
    await worker.start(**{"permissions": "trust"} if fault == "has no sandbox" else {})
    if fault == "is not for builders":
        await place(crew, builder="main")
    assert "⚠️" not in (await crew.to_card("alpha")).card.text
    assert (await crew.issue()).returned_by == []
