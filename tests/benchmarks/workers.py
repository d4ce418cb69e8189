"""python -m tests.benchmarks.workers: turns finished by one worker and by three, with a model that takes a second."""

import asyncio
import tempfile
from pathlib import Path

from core.base.store.database import fetch_value
from core.team.messages import mail
from tests.fakes.model import ModelServer
from tests.fakes.scripts import Cast
from tests.fleet import Echoes, Fleet
from tests.product import Product
from tests.repositories import UserRepository

AGENTS, WARM_UP, SECONDS, TARGET = 24, 8, 30, 2.5
FINISHED = "SELECT count(*) FROM turn WHERE outcome = 'answered'"


async def finished_in(fleet, seconds):
    before, until = await fetch_value(FINISHED), asyncio.get_running_loop().time() + seconds
    while asyncio.get_running_loop().time() < until:
        for agent in await fleet.unoccupied():  # not from a person, whose turns take no slot
            await mail.send(agent, "note", "Carry on.")
        await asyncio.sleep(0.2)
    return await fetch_value(FINISHED) - before


async def turns_of(count, folder):
    """The main machine runs none of them."""
    product, cast = Product(folder), Cast()
    cast.scout = Echoes(1)
    try:
        with ModelServer(cast) as model:
            async with Fleet(product, model, UserRepository(folder / "shop")).running() as fleet:
                for name in (f"w{number}" for number in range(count)):
                    fleet.launch(name, fleet.invite(name, "--label", "pool"))
                async with fleet.in_store():
                    await fleet.until_ready(count)
                    await fleet.hire_scouts(AGENTS, "pool")
                    await finished_in(fleet, WARM_UP)
                    return await finished_in(fleet, SECONDS)
    finally:
        product.close()


async def main():
    finished = []
    for count in (1, 3):
        with tempfile.TemporaryDirectory() as folder:
            finished.append(await turns_of(count, Path(folder)))
    one, three = finished
    verdict = "met" if three >= TARGET * one else "MISSED"
    print(
        f"In {SECONDS} s: one worker {one} turns, three {three}: {three / one:.2f} times. Target {TARGET}: {verdict}."
    )


if __name__ == "__main__":
    asyncio.run(main())
