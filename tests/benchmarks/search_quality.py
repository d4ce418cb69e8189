"""`python -m tests.benchmarks.search_quality REPOSITORY...`: does a commit's subject find the files that it changed?"""

import argparse
import asyncio
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from core.base.search import model
from core.base.store.database import fetch
from core.control.actions.knowledge import index_acts
from core.knowledge.index import index_search
from tests.benchmarks import bench, plain
from tests.repositories import UserRepository

TOP = 5
COMMITS = 300
MOST_FILES = 10
"""A commit that changes more is a sweep, which its subject cannot place."""
CHUNK = 1000


def git(repository, *arguments):
    return subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=True).stdout


def commits_since(repository, base):
    """Each one's subject and files."""
    log = git(
        repository, "-c", "core.quotePath=false", "log", "--no-merges", "--name-only", "--format=%x00%s", f"{base}.."
    )
    entries = [entry.split("\n") for entry in log.decode(errors="replace").split("\0")[1:]]
    return [(subject, set(files) - {""}) for subject, *files in entries if subject.strip()]


async def indexed(settings, repository, commit):
    """The workspace of a new repository, which has that commit's files and no history."""
    folder = settings.home.parent / f"copy-{len(list(settings.home.parent.iterdir()))}"
    copy = UserRepository(folder, files={})
    copy.git("fetch", "--quiet", "--depth=1", f"file://{repository.resolve()}", commit)
    copy.git("reset", "--quiet", "--hard", copy.git("commit-tree", "-m", "All", "FETCH_HEAD^{tree}"))
    workspace = (await bench.new_workspace(settings, copy)).workspace
    await index_acts.follow_sources(settings.home, workspace)
    await bench.embed_all(settings, workspace)
    return workspace


async def judge(settings, workspace, commits):
    """For each way of searching, the share of each commit's files that is in its top five."""
    files = await fetch(
        "SELECT path, text FROM indexed_document WHERE workspace = $1 AND source IS NOT NULL", workspace
    )
    paths = [path for path, _ in files]
    chunks = [[f"{path}\n{text[at : at + CHUNK]}" for at in range(0, len(text) or 1, CHUNK)] for path, text in files]
    baselines = {
        "plain BM25": plain.PlainBM25([f"{path}\n{text}" for path, text in files]),
        "plain embeddings": plain.PlainEmbeddings(model.known(settings).folder, chunks),
    }
    shares = defaultdict(list)
    for subject, changed in commits:
        if len(changed) <= MOST_FILES and (wanted := changed.intersection(paths)):
            found = {
                name: [paths[at] for at in plain.best(each.scores(subject), TOP)] for name, each in baselines.items()
            }
            for name, each in bench.with_and_without_model(settings).items():
                found[name] = [hit.path for hit in (await index_search.search(each, workspace, subject, TOP)).hits]
            for name, top in found.items():
                shares[name].append(len(wanted.intersection(top)) / len(wanted))
    return len(paths), shares


async def main(repositories):
    async with bench.new_state() as settings:
        for repository in repositories:
            base = base_of(repository)
            for when, commit in (("before the commits", base), ("after them", "HEAD")):
                workspace = await indexed(settings, repository, commit)
                files, shares = await judge(settings, workspace, commits_since(repository, base))
                print(f"{repository}, indexed {when}: {files} files, {len(shares['ours'])} questions")
                for name, each in shares.items():
                    any_file, of_files = statistics.mean(map(bool, each)), statistics.mean(each)
                    print(
                        f"  {name:22} a changed file: {any_file:.1%}   of the changed files: {of_files:.1%}", flush=True
                    )


def base_of(repository):
    """The latest commit of the main line that has enough commits after it."""
    for commit in git(repository, "rev-list", "--first-parent", "HEAD").decode().split():
        if int(git(repository, "rev-list", "--count", "--no-merges", f"{commit}..")) >= COMMITS:
            return commit
    raise SystemExit(f"{repository} has fewer than {COMMITS} commits.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+")
    asyncio.run(main(parser.parse_args().repositories))
