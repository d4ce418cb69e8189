"""What the search benchmarks share: a state folder of their own, with its Postgres, and timing in turns."""

import asyncio
import statistics
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path

from core.base.store.cluster import Cluster
from core.base.store.store_session import open_store
from core.base.system.settings import Settings, with_values
from core.control.actions.admin import source_acts
from core.control.actions.knowledge import embedding_acts
from core.team.workspace import people
from core.team.workspace.workspaces import Workspace
from tests.product import Product


@asynccontextmanager
async def new_state():
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(home=Path(folder, "state"))
        settings.home.mkdir()
        cluster = Cluster(settings.home)
        try:
            async with open_store(settings, cluster):
                yield settings
        finally:
            cluster.leave()


async def new_workspace(settings, repository):
    """Returns its source."""
    return await source_acts.adopt_folder(
        await people.at_terminal(), settings.home, repository.path, None, setup="", check=""
    )


async def embed_all(settings, workspace_id):
    if problem := await embedding_acts.fill_in(settings, workspace_id):
        raise SystemExit(problem)


def with_and_without_model(settings):
    return {"ours": settings, "ours, by words alone": with_values(settings, {"embedding_model": "none"})}


async def seconds(work):
    start = time.perf_counter()
    await work
    return time.perf_counter() - start


async def compare_sizes(what, look_up, workspaces, questions):
    """Each question is put to the small workspace and then to the large one, so that noise falls on both."""
    for workspace in workspaces.values():
        await look_up(workspace, questions[0])
    times = [[await seconds(look_up(each, question)) for each in workspaces.values()] for question in questions]
    small, large = (statistics.median(column) * 1000 for column in zip(*times, strict=True))
    sizes = [f"{size:,}" for size in workspaces]
    print(f"{what}: {small:.1f} ms at {sizes[0]}, {large:.1f} ms at {sizes[1]}: {large / small:.2f} times", flush=True)


def as_command(settings, *words):
    """A look-up by the installed command, which starts with nothing loaded."""
    product = Product(settings.home.parent)

    async def look_up(workspace_id, question):
        name = (await Workspace.get(workspace_id)).name
        await asyncio.to_thread(product.ok, *words, "--workspace", name, "--limit", 5, "--json", "--", question)

    return look_up
