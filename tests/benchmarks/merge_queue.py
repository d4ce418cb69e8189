"""python -m tests.benchmarks.merge_queue: 20 changes with a 5 s check, from their submission to their merge."""

import asyncio
import sys
import time
from itertools import accumulate

from core.base.system.settings import with_values
from core.control.actions.admin import source_acts
from core.team.messages import asks
from core.work.delivery import merges
from tests.benchmarks.bench import new_state
from tests.crew import Crew
from tests.fakes.model import ModelServer
from tests.fakes.scripts import Cast
from tests.fakes.site import Site
from tests.repositories import UserRepository
from tests.waiting import eventually

CHANGES, CHECK_SECONDS, WAIT_SECONDS, PATIENCE = 20, 5, 30, 600
MOST_AT_ONCE, MOST_CHECK_TIMES, MOST_CHECKS = 4, 5, 3


def verdict(is_met):
    return "met" if is_met else "MISSED"


def most_at_once(site):
    return max(accumulate(1 if path == "/in" else -1 for path, _ in site.visits))


async def cards_for(crew, wishes):
    async def all_cards():
        cards = [ask for ask in await asks.open_in(crew.workspace) if ask.kind == "merge"]
        return cards if len(cards) == len(wishes) else None

    await crew.say(", ".join(f"please add {wish}" for wish in wishes))
    cards = await eventually(all_cards, "the cards", PATIENCE)
    await crew.idle()
    return cards


async def land(crew, site, cards):
    """Returns the seconds from the first approval until the queue is empty, and the checks that ran in them."""

    async def is_empty():
        return not await merges.queue_of(crew.source.id)

    site.visits.clear()
    began = time.monotonic()
    for card in cards:
        await crew.answer(card, "merge")
    await eventually(is_empty, "the merges", PATIENCE)
    return time.monotonic() - began, len(site.visits) // 2


async def submit_and_land(crew, site):
    cards = await cards_for(crew, [f"w{number}" for number in range(CHANGES)])
    at_once = most_at_once(site)
    print(f"Checks at once: {at_once}. Target on two cores {MOST_AT_ONCE}: {verdict(at_once <= MOST_AT_ONCE)}.")
    seconds, checks = await land(crew, site, cards)
    assert len(crew.repository.subjects()) == CHANGES + 1
    times = seconds / CHECK_SECONDS
    is_met = times <= MOST_CHECK_TIMES and checks <= MOST_CHECKS
    print(
        f"Landing {CHANGES}: {times:.1f} check times, {checks} checks. "
        f"Target {MOST_CHECK_TIMES} and {MOST_CHECKS}: {verdict(is_met)}."
    )


async def wait_for_a_file(crew):
    (card,) = await cards_for(crew, ["mine"])
    crew.repository.write({"mine.txt": "the user's"})
    await crew.answer(card, "merge")
    await crew.heard("in the way")
    started = []
    sys.addaudithook(lambda event, given: started.append(given[0]) if event == "subprocess.Popen" else None)
    await asyncio.sleep(WAIT_SECONDS)
    runs, began = started.count("git"), time.monotonic()
    (crew.repository.path / "mine.txt").unlink()
    await eventually(lambda: crew.repository.subjects()[0] == "Add mine")
    seconds = time.monotonic() - began
    print(f"A merge that waits for a file: git ran {runs} times in {WAIT_SECONDS} s. It landed {seconds:.1f} s after.")


async def land_with_a_culprit(crew, site):
    wishes = [f"x{number}" for number in range(CHANGES)]
    cards = await cards_for(crew, wishes)
    crew.cast.builder = lambda request: "Done."
    crew.repository.commit({"check.sh": f"! test -e {wishes[12]}.txt"})
    seconds, checks = await land(crew, site, cards)
    assert sum(subject.startswith("Add x") for subject in crew.repository.subjects()) == CHANGES - 1
    print(f"The same with one that fails: {seconds / CHECK_SECONDS:.1f} check times, {checks} checks.")


async def main():
    with ModelServer(Cast()) as model, Site({"/in": "", "/out": ""}) as site:
        async with new_state() as settings:
            values = {"model": "scripted", "model_url": model.url, "embedding_model": "none", "github_token": "none"}
            crew = Crew(with_values(settings, values), model, UserRepository(settings.home.parent / "shop"))
            await crew.arrange()
            check = f"{site.command('/in')}; sleep {CHECK_SECONDS}; {site.command('/out')}; sh check.sh"
            await source_acts.configure_source(crew.owner, crew.source, check=check, hosts=[site.host])
            await (await crew.agent("ceo")).change(credits=1000)
            await crew.start(turns_at_once=CHANGES)
            try:
                await submit_and_land(crew, site)
                await wait_for_a_file(crew)
                await land_with_a_culprit(crew, site)
            finally:
                await crew.stop()


if __name__ == "__main__":
    asyncio.run(main())
