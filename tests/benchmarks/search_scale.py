"""`python -m tests.benchmarks.search_scale FOLDER`: search and re-indexing at 500 and 5,000 of a folder's files."""

import argparse
import asyncio
import random
import statistics
from functools import partial
from pathlib import Path

from core.base.search import search_processes
from core.base.search.words import spelled_out
from core.control.actions.knowledge import index_acts
from core.knowledge.index import index_search
from core.knowledge.source_files import skip_rules
from tests.benchmarks import bench
from tests.repositories import UserRepository
from tests.waiting import eventually

SIZES = (500, 5000)
CHANGES = 5


def sample(folder, chance):
    """Files that the index takes, by path."""
    paths = sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
    chance.shuffle(paths)
    files = {}
    for path in filter(skip_rules.is_wanted, paths):
        if ".git" not in path and (text := skip_rules.text_of(path, (folder / path).read_bytes())):
            files[path] = text
        if len(files) == max(SIZES):
            return files
    raise SystemExit(f"{folder} has fewer than {max(SIZES):,} files of text.")


async def index(settings, workspace):
    """The seconds until it can be found by words, and until it is embedded too."""
    words = await bench.seconds(index_acts.follow_sources(settings.home, workspace))
    return words, words + await bench.seconds(bench.embed_all(settings, workspace))


async def build(settings, files, chance):
    repository = UserRepository(settings.home.parent / f"files-{len(files)}", files)
    workspace = (await bench.new_workspace(settings, repository)).workspace
    full, changes = await index(settings, workspace), []
    for path in chance.sample(sorted(files), CHANGES):
        repository.commit({path: files[path] + "\n# One more line.\n"})
        await eventually(lambda: search_processes.embedder().pid is None)  # a change finds no model loaded
        changes.append(await index(settings, workspace))
    for what, whole, times in zip(("words and wiki", "with embeddings"), full, zip(*changes, strict=True), strict=True):
        one = statistics.median(times)
        print(f"{len(files):,} files, {what}: all in {whole:.1f} s, one in {one:.2f} s: {one / whole:.2%}", flush=True)
    return workspace


async def main(folder):
    chance = random.Random(0)
    files = list(sample(folder, chance).items())
    lines = [spelled_out(line) for _, text in files[: min(SIZES)] for line in text.splitlines()]
    questions = chance.sample([line for line in lines if 4 <= len(line.split()) <= 10], 200)
    async with bench.new_state() as settings:
        workspaces = {size: await build(settings, dict(files[:size]), chance) for size in SIZES}
        for name, each in bench.with_and_without_model(settings).items():
            await bench.compare_sizes(name, partial(index_search.search, each, limit=5), workspaces, questions)
        await bench.compare_sizes("the command", bench.as_command(settings, "kb", "search"), workspaces, questions[:7])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    asyncio.run(main(parser.parse_args().folder))
