"""`python -m tests.benchmarks.similar_issues FOLDER [--scale]`, with one project's folder of av9ash/gitbugs."""

import argparse
import asyncio
import csv
import random
import re
from collections import defaultdict
from pathlib import Path

from core.base.search import model, search_processes
from core.base.search.embedder import Embedder
from core.base.store.database import fetch, transaction
from core.team.agents import agents
from core.team.workspace import threads
from core.work.issues import issue_index
from core.work.issues.similar import similar
from tests.benchmarks import bench, plain
from tests.repositories import UserRepository

TOP = 5
LENDERS = 250
SIZES = (2500, 25_000)
ADD = """
    INSERT INTO issue (workspace, thread, manager, number, title, description)
    SELECT $1, $2, $3, number, title, description
    FROM unnest($4::text[], $5::text[]) WITH ORDINALITY AS given (title, description, number)"""


def read(folder):
    """The reports as (title, description), and for each that has duplicates among them, their places."""
    csv.field_size_limit(2**30)
    rows, links = (
        list(csv.DictReader(next(folder.glob(name)).open(encoding="utf-8", newline="")))
        for name in ("*_bugs.csv", "*_bugs-combined.csv")
    )
    places, twins = {row["Issue id"]: place for place, row in enumerate(rows)}, defaultdict(set)
    for link in links:
        for other in re.findall(r"\d+", link["Duplicate id"]):
            if link["Issue id"] in places and other in places and other != link["Issue id"]:
                twins[places[link["Issue id"]]].add(places[other])
                twins[places[other]].add(places[link["Issue id"]])
    return [(row["Summary"], row["Description"]) for row in rows], twins


async def workspace_with(settings, reports):
    source = await bench.new_workspace(settings, UserRepository(settings.home.parent / f"issues-{len(reports)}"))
    workspace = source.workspace
    async with transaction():
        owners = await threads.home(workspace), (await agents.every(workspace))[0].id
        await fetch(ADD, workspace, *owners, *zip(*reports, strict=True))
        by_words = await bench.seconds(issue_index.catch_up(workspace))
    print(f"{len(reports):,} issues were indexed by their words in {by_words:.1f} s", flush=True)
    return workspace


async def quality(settings, reports, twins):
    """Each report is a question, and is left out of its own answers."""
    workspace, texts = await workspace_with(settings, reports), ["\n".join(report) for report in reports]
    print(f"They were embedded in {await bench.seconds(bench.embed_all(settings, workspace)):.0f} s")
    baselines = {
        "BM25 alone": plain.PlainBM25(texts),
        "embeddings alone": plain.PlainEmbeddings(model.known(settings).folder, [[text] for text in texts]),
    }
    found = defaultdict(int)
    for place, wanted in twins.items():
        ranked = {name: plain.best(each.scores(texts[place]), TOP + 1) for name, each in baselines.items()}
        for name, each in bench.with_and_without_model(settings).items():
            ranked[name] = [
                it.issue.number - 1 for it in (await similar(each, workspace, texts[place], TOP + 1)).issues
            ]
        for name, places in ranked.items():
            found[name] += not wanted.isdisjoint([each for each in places if each != place][:TOP])
    for name, count in found.items():
        print(f"{name}: {count} of {len(twins)}, {count / len(twins):.1%}")


async def scale(settings, reports):
    """Each issue is one report's title over the halves of two others' descriptions, so that no two are the same."""
    chance = random.Random(0)

    def invent():
        (title, _), (_, first), (_, second) = chance.sample(reports, 3)
        return title, first[: len(first) // 2] + second[len(second) // 2 :]

    workspaces = {size: await workspace_with(settings, [invent() for _ in range(size)]) for size in SIZES}
    for workspace in workspaces.values():
        await lend_vectors(settings, issue_index.backlog(workspace))
    asked = chance.sample(reports, 100)
    for what, questions in (
        ("a title", [each[0] for each in asked]),
        ("a report", ["\n".join(each) for each in asked]),
    ):
        await bench.compare_sizes(what, lambda each, text: similar(settings, each, text, TOP), workspaces, questions)
    await bench.compare_sizes("the command", bench.as_command(settings, "issue", "similar"), workspaces, questions[:7])


async def lend_vectors(settings, backlog):
    """Every vector is compared in a look-up, whatever its numbers, so those of a few issues serve for all."""
    ready = await model.obtain(settings, search_processes.embedder(), insist=True)
    waiting = await backlog.read(await backlog.ids(ready.stamp))
    model_itself = Embedder(Path(ready.folder))
    vectors = [model_itself.packed(each.texts) for each in waiting[:LENDERS]]
    await backlog.store(waiting, vectors * (len(waiting) // LENDERS), ready.stamp)


async def main(folder, with_scale):
    reports, twins = read(folder)
    async with bench.new_state() as settings:
        await (scale(settings, reports) if with_scale else quality(settings, reports, twins))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", action="store_true", help="time look-ups, in place of judging them")
    given = parser.parse_args()
    asyncio.run(main(given.folder, given.scale))
