"""How many checks run at once, and in which order."""

import asyncio

import pytest

from core.base.sandbox import cgroups
from core.control.actions.admin import source_acts
from core.work.proof import check_slots
from core.work.proof.check_slots import CheckSlots
from tests.fakes.site import Site

GB = 10**9


@pytest.mark.parametrize(("cores", "memory", "size"), [(2, 24, 3), (16, 64, 17), (16, 8, 4), (4, 1, 1)])
def test_the_number_follows_the_cores_and_the_memory(cores, memory, size):
    assert check_slots.size_for(cores, memory * GB) == size


@pytest.mark.parametrize(
    ("membership", "files", "limits"),
    [
        ("0::/unit", {"cpu.max": "150000 100000", "unit/cpu.max": "max 100000"}, [2]),
        ("3:cpu,cpuacct:/", {"cpu,cpuacct/cpu.cfs_quota_us": "300\n", "cpu,cpuacct/cpu.cfs_period_us": "100\n"}, [3]),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100\n"}, []),
    ],
)
def test_a_containers_share_of_time_counts_as_its_cores(tmp_path, monkeypatch, membership, files, limits):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    assert list(cgroups.own_core_limits()) == limits


async def test_the_lowest_place_goes_first_and_one_that_gives_up_keeps_no_slot():
    slots, order = CheckSlots(1), []

    async def check(place):
        async with slots.one(place):
            order.append(place)

    async with slots.one(9):
        tasks = {place: asyncio.create_task(check(place)) for place in (5, 1, 0, 3, 4)}
        await asyncio.sleep(0)
        tasks[3].cancel()
        assert order == []
    tasks[0].cancel()  # it has just been given the slot
    await asyncio.wait(tasks.values(), timeout=30)
    assert order == [1, 4, 5]


@pytest.mark.heavy
async def test_checks_take_turns_and_their_wait_is_not_held_against_their_time_limit(crew):
    with Site({"/in": "", "/out": ""}) as site:
        check = f"{site.command('/in')}; sleep 1.5; {site.command('/out')}"
        await source_acts.configure_source(crew.owner, crew.source, check=check, hosts=[site.host])
        await crew.start(checks_at_once=1, check_seconds=4)
        await crew.say("please add alpha, please add beta, please add gamma, please add delta")
        cards = [await crew.ask("merge", wish) for wish in ("alpha", "beta", "gamma", "delta")]
    assert [path for path, _ in site.visits] == ["/in", "/out"] * 4
    assert not any("second try" in ask.card.text for ask in cards)
