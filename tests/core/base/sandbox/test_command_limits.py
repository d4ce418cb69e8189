"""Every runaway here is bounded by itself, at a few times the limit that is to stop it."""

import asyncio
import os

import pytest

from core.base.sandbox import cgroups, command_limits
from core.base.sandbox.command_limits import Limits
from core.base.sandbox.runner import Command, Runner
from tests.waiting import eventually


@pytest.fixture(params=["sandboxed", "without cgroups", "bare"])
def run(request, state, views, monkeypatch):
    if request.param != "sandboxed":
        monkeypatch.setattr(cgroups, "find_parents", lambda: None)

    async def run(script, **limits):
        runner = await Runner.start(state, use_sandbox=request.param != "bare", limits=Limits(**limits))
        return await runner.run(Command(script, views, seconds=60))

    return run


async def test_memory_is_counted_over_all_processes(run):
    hold = "python3 -c 'import time; kept = b\"x\" * 60_000_000; time.sleep({})'"
    assert (await run(hold.format(0.5), memory_mb=150)).ok
    outcome = await run(f"for n in 1 2 3 4 5; do {hold.format(600)} & done; wait", memory_mb=150)
    assert not outcome.ok and "more than 150 MB of memory" in outcome.output


@pytest.mark.parametrize("has_cgroups", [True, False])
async def test_a_program_that_runs_on_is_judged_when_that_is_asked_and_not_at_the_next_look(
    state, views, monkeypatch, has_cgroups
):
    monkeypatch.setattr(command_limits, "LOOK_SECONDS", 600)
    if not has_cgroups:
        monkeypatch.setattr(cgroups, "find_parents", lambda: None)
    hog = "python3 -c 'import time; kept = b\"x\" * 300_000_000; print(flush=True); time.sleep(600)'"
    runner = await Runner.start(state, limits=Limits(memory_mb=150))
    command = Command(f"({hog} &) | head -1 >/dev/null; echo answered; sleep 600", views)
    async with runner.started(command, stdout=asyncio.subprocess.PIPE) as running:
        await running.process.stdout.readline()
        assert "more than 150 MB of memory" in await running.guard.verdict_now()


async def test_processes_are_counted(run):
    outcome = await run("for n in $(seq 100); do sleep 600 & done; wait", processes=30)
    assert not outcome.ok and "more than 30 processes" in outcome.output


@pytest.mark.parametrize(
    "script",
    [
        "head -c 100000000 /dev/zero > big.bin",
        "for n in $(seq 40); do head -c 3000000 /dev/zero > ~/part.$n; done; sleep 600",
        "mkdir many; head -c 60000000 /dev/zero | split -a 5 -b 8000 - many/x.; sleep 600",
    ],
    ids=["one file", "in its home", "small files"],
)
async def test_what_fills_the_disk_is_ended_and_removed_and_the_work_stays(run, views, script):
    (views.cwd / "earlier.bin").write_bytes(bytes(2_000_000))
    await asyncio.sleep(0.1)  # so that the file's time is not the command's
    outcome = await run(f"echo mine > work.py; {script}", disk_mb=20)
    assert not outcome.ok and "its share of the disk, which was 20 MB" in outcome.output
    left = {each.name: each.stat().st_size for top in (views.cwd, views.home) for each in top.rglob("*.*")}
    assert (left.pop("earlier.bin"), left.pop("work.py")) == (2_000_000, 5) and sum(left.values()) < 1_000_000


@pytest.mark.parametrize(
    "edit", ["sed -i s/old/new/ src/*", "chmod -R g+w .; mv logo.bin src; mv src lib", "echo >> logo.bin"]
)
async def test_earlier_work_that_a_runaway_has_also_touched_stays(run, views, edit):
    (views.cwd / "src").mkdir()
    for number in range(1100):
        (views.cwd / f"src/{number}.py").write_text("old")
    (views.cwd / "logo.bin").write_bytes(bytes(2_000_000))
    (views.cwd / ".git").mkdir()
    await asyncio.sleep(0.1)
    script = f"{edit}; head -c 2000000 /dev/zero > .git/index; head -c 100000000 /dev/zero > out.log"
    outcome = await run(script, disk_mb=20)
    left = [each.name for each in views.cwd.rglob("*") if each.is_file()]
    assert len(left) == 1102 and {"logo.bin", "index"} < set(left)
    assert outcome.output.endswith("Removed: out.log.")


async def test_an_earlier_file_that_it_filled_the_disk_with_is_removed(run, views):
    (views.cwd / "out.log").write_text("the last run")
    await asyncio.sleep(0.1)
    assert "Removed: out.log" in (await run("head -c 100000000 /dev/zero >> out.log", disk_mb=20)).output
    assert list(views.cwd.iterdir()) == []


async def test_empty_folders_by_the_thousand_are_removed_too(run, views):
    script = "mkdir many; (cd many; seq 2000 | xargs mkdir); head -c 100000000 /dev/zero > big"
    assert "Removed: big, many" in (await run(script, disk_mb=20)).output
    assert list((views.cwd / "many").iterdir()) == []


async def test_folders_nested_without_end_stop_neither_the_runner_nor_the_next_start(sandboxed, views, state):
    nest = 'cd /tmp; python3 -c \'import os\nfor _ in range(1500): os.mkdir("a"); os.chdir("a")\''
    assert (await sandboxed.run(Command(nest, views))).ok
    limited = await Runner.start(state, limits=Limits(disk_mb=20))
    outcome = await limited.run(Command(f"{nest}; head -c 100000000 /dev/zero > big; sleep 600", views, seconds=60))
    assert "its share of the disk" in outcome.output and list((state / "leash-scratch").iterdir()) == []


async def test_a_command_may_remove_its_own_folder(run):
    assert (await run("rm -rf $PWD; echo gone")).output.endswith("gone\n")


async def test_a_command_is_not_blamed_for_what_another_writes(run, views, tmp_path):
    running = asyncio.create_task(run("touch began; until [ -e done ]; do sleep 0.05; done; sleep 0.5", disk_mb=5))
    await eventually((views.cwd / "began").exists)
    (tmp_path / "theirs").write_bytes(os.urandom(30_000_000))
    (views.cwd / "done").touch()
    assert (await running).ok


async def test_the_sandbox_has_no_disk_in_memory(sandboxed, views, state):
    script = "touch /dev/file; for each in /tmp /var/tmp /dev/shm .; do touch $each/file && stat -c %d $each/file; done"
    refusal, *devices = (await sandboxed.run(Command(script, views))).output.splitlines()
    assert "Read-only" in refusal and devices == [str(state.stat().st_dev)] * 4
    assert list((state / "leash-scratch").iterdir()) == []


@pytest.mark.parametrize(("group", "is_ours"), [("pocketcrew.service", True), ("vte-spawn-1.scope", False)])
def test_with_version_2_only_our_own_unit_is_shared_out(tmp_path, monkeypatch, group, is_ours):
    (unit := tmp_path / "app.slice" / group).mkdir(parents=True)
    (unit / "cgroup.procs").write_text("7\n")
    (membership := tmp_path / "membership").write_text(f"0::/app.slice/{group}\n")
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", membership)
    assert cgroups.find_parents() == (cgroups.Parents(unit, unit) if is_ours else None)
    assert (unit / "main/cgroup.procs").exists() == (unit / "cgroup.subtree_control").exists() == is_ours
