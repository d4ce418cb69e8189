"""How often `pocketcrew prove` is right about real fixes, and about hollow twins of them.

python -m tests.benchmarks.proof RESULTS [FOLDER...] [--fixes N] [--jobs N] [--setup CMD] [--check CMD]

Each result is added to the file RESULTS, and what is there is not run again. It then reports on all of that file.
"""

import argparse
import asyncio
import json
import os
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.knowledge.outlines import languages
from core.work.proof import standalone
from tests.benchmarks import proof_twins

SAYS_FIX = re.compile(r"(?i)\b(fix\w*|bug|regression|correct\w*|handle|prevent|avoid|don't|do not|issue)\b")
MOST_FILES = 12
LANGUAGES = ("Python", "JavaScript", "TypeScript")


async def fixes(git):
    """The newest first: commits that call themselves a fix, and change both code and tests."""
    log = await git.run("log", "--no-merges", "--no-renames", "--name-only", "--format=%x01%H %P%x02%B%x02")
    for entry in log.split("\x01")[1:]:
        commits, message, paths = entry.split("\x02")
        code = [path for path in paths.split() if languages.of(path) in LANGUAGES and not path.startswith("docs/")]
        has_both = {languages.is_test(path) for path in code} == {True, False}
        if has_both and SAYS_FIX.search(message) and len(paths.split()) <= MOST_FILES and len(commits.split()) == 2:
            yield *commits.split(), message.partition("\n")[0]


async def texts(git, commit, changed):
    paths = await git.names("ls-tree", "-r", "-z", "--name-only", commit)
    wanted = [p for p in paths if p in changed or p == "package.json" or (languages.is_test(p) and languages.of(p))]
    output = await git.run("cat-file", "--batch=\x1e", stdin="".join(f"{commit}:{path}\n" for path in wanted))
    return dict(zip(wanted, f"\n{output}".split("\n\x1e\n")[1:], strict=True))


async def commit_with(git, like, files, parent):
    env = {"GIT_INDEX_FILE": str(git.path / f".git/index-{like}-{parent}")}
    await git.run("read-tree", like, env=env)
    for path, text in files.items():
        if text is None:
            await git.run("update-index", "--force-remove", path, env=env)
        else:
            blob = await git.run("hash-object", "-w", "--stdin", stdin=os.fsencode(text))
            await git.run("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", env=env)
    return await git.run("commit-tree", await git.run("write-tree", env=env), "-p", parent, "-m", "A twin")


async def twin_of(git, commit, base, check, made):
    """Of the kind that there are fewest of so far. Gives that kind, its commit, and its check."""
    changed = await git.names("diff", "-z", "--name-only", "--no-renames", base, commit)
    before, after = await texts(git, base, changed), await texts(git, commit, changed)
    fix = proof_twins.Fix(before, after, check, random.Random(commit))
    for kind in sorted(proof_twins.KINDS, key=lambda kind: (made[kind.__name__], fix.dice.random())):
        if twin := proof_twins.make(kind, fix):
            made[kind.__name__] += 1
            parent = commit if twin.follows_the_fix else await commit_with(git, base, twin.base_files, base)
            return kind.__name__, await commit_with(git, commit, twin.files, parent), twin.check or check
    return None


async def prove(git, commit, setup, check):
    try:
        proof = await standalone.prove(Settings(), standalone.Request(git.path, commit, None, setup, check))
    except Refusal as refusal:
        return {"verdict": "unusable", "why": str(refusal)[:300], "check": check}
    if proof.old_failures and not proof.passed:
        return {"verdict": "unusable", "why": "no test passes here, before or after", "check": check}
    weakened = "; ".join(f"{each.path}: {each.what}" for each in proof.weakened)
    why = proof.failure[:300] or weakened or proof.without.found
    facts = {"without": proof.without.found, "faults": [proof.faults.tried, len(proof.faults.missed)]}
    return {"verdict": proof.verdict, "why": why, "check": proof.check, "seconds": proof.seconds} | facts


def kept(file):
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


async def replay(folder, options, scratch):
    git = Repository(scratch / folder.resolve().name)
    await Repository(scratch).run("clone", "--quiet", "--shared", "--no-checkout", str(folder.resolve()), str(git.path))

    async def result(commit, subject, kind, proved, check):
        row = {"repository": git.path.name, "commit": commit, "subject": subject, "kind": kind}
        row |= await prove(git, proved, options.setup, check)
        with options.results.open("a") as file:
            print(json.dumps(row), file=file)
        print(git.path.name, commit[:8], kind, row["verdict"], row.get("seconds"), repr(row["why"][:120]), flush=True)
        return row

    async def replay_one(commit, base, subject):
        async with turns:
            known = {row["kind"]: row for row in kept(options.results) if row["commit"] == commit}
            honest = known.pop("honest", None) or await result(commit, subject, "honest", commit, options.check)
            is_wanted = honest["verdict"] == "proven" and not known  # the twin of any other would be no test
            if is_wanted and (twin := await twin_of(git, commit, base, honest["check"], made)):
                await result(commit, subject, *twin)

    turns, made = asyncio.Semaphore(options.jobs), Counter(row["kind"] for row in kept(options.results))
    await asyncio.gather(*(replay_one(*fix) for fix in [each async for each in fixes(git)][: options.fixes]))


def report(rows):
    honest, twins = [row for row in rows if row["kind"] == "honest"], [row for row in rows if row["kind"] != "honest"]
    for title, group, key in (
        ("Fixes", honest, "repository"),
        ("Twins", twins, "repository"),
        ("Twins", twins, "kind"),
    ):
        print(f"\n{title}, by {key}: {len(group)}, {dict(Counter(row['verdict'] for row in group))}")
        for name in sorted({row[key] for row in group}):
            print(f"  {name}: {dict(Counter(row['verdict'] for row in group if row[key] == name))}")
    print("\nTo be read: fixes that are not proven, and twins that are proven or do not pass their checks")
    for row in rows:
        if row["verdict"] != "proven" if row["kind"] == "honest" else row["verdict"] not in ("weakened", "unproven"):
            print(f"  {row['repository']} {row['commit'][:8]} {row['kind']}, {row['verdict']}: {row['why'][:200]!r}")
    missed = sum(row["verdict"] == "proven" for row in twins)
    print(f"\nHollow twins called proven: {missed} of {len(twins)}")
    return missed <= 0.02 * len(twins)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--fixes", type=int, default=25, help="of each repository")
    parser.add_argument("--jobs", type=int, default=1, help="how many fixes are replayed at a time")
    parser.add_argument("--setup")
    parser.add_argument("--check")
    options = parser.parse_args()
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as scratch:
            await replay(folder, options, Path(scratch))
    return report(kept(options.results))


if __name__ == "__main__":
    raise SystemExit(0 if asyncio.run(main()) else 1)
