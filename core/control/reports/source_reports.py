"""How a source stands: what is uncommitted there, what has landed, and what waits to."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from core.base.system import patch_pieces
from core.base.system.git import Repository
from core.base.system.patch_pieces import Pieces
from core.base.system.refusal import Refusal
from core.team.permissions import rules
from core.team.workspace.sources import Source
from core.work.delivery import merges
from core.work.issues import issues
from core.work.issues.issues import Issue
from core.work.repositories import mirrors, uncommitted

MOST_COMMITS = 25
MOST_CHANGED_LINES = 100_000


@dataclass(frozen=True)
class Commit:
    id: str
    author: str
    time: datetime
    subject: str
    issue: int | None
    """The number of the one that landed as it."""


@dataclass(frozen=True)
class Queued:
    issue: int
    title: str
    state: str
    waiting_for: str


@dataclass(frozen=True)
class SourceState:
    checked_out: str = ""
    uncommitted: list[str] = field(default_factory=list)
    """As `git status --porcelain` has them."""
    history: list[Commit] = field(default_factory=list)
    queue: list[Queued] = field(default_factory=list)
    problem: str = ""


async def standing(home: Path, source: Source) -> SourceState:
    waiting = [(await Issue.get(merge.issue), merge) for merge in await merges.queue_of(source.id)]
    queue = [Queued(issue.number, issue.title, merge.state, merge.waiting_for) for issue, merge in waiting]
    try:
        if not source.branch:
            mirror = mirrors.mirror_of(home, source)
            return SourceState(
                history=await _history(source, mirror, mirrors.TARGET) if mirror.path.is_dir() else [], queue=queue
            )
        branch, *changed = (await uncommitted.status(source)).split("\n")
        return SourceState(
            branch.removeprefix("## "),
            changed,
            await _history(source, mirrors.users_repository(source), f"refs/heads/{source.branch}"),
            queue,
        )
    except Refusal as refusal:
        return SourceState(queue=queue, problem=str(refusal))


async def patch(home: Path, source: Source, commit_id: str) -> tuple[Commit | None, Pieces]:
    """Of a commit in the history that is shown, or with none, of the uncommitted changes to tracked files."""
    commit = next((each for each in (await standing(home, source)).history if each.id == commit_id), None)
    if not (commit or (source.branch and not commit_id)):
        raise Refusal(f"That is not among the last {MOST_COMMITS} commits of {source.name}.")
    repository = mirrors.users_repository(source) if source.branch else mirrors.mirror_of(home, source)
    of_a_commit = ("diff-tree", "-r", "--root", "--no-commit-id", "--diff-merges=first-parent")
    command, what = (of_a_commit, commit.id) if commit else (("diff-index",), "HEAD")
    plainly = (*uncommitted.PLAINLY, "--find-renames", what, "--")
    counts = re.findall(r"(\d+) (?:insertion|deletion)", await repository.run(*command, "--shortstat", *plainly))
    if sum(map(int, counts)) > MOST_CHANGED_LINES:
        raise Refusal(f"That changes over {MOST_CHANGED_LINES:,} lines: read it with git.")
    return commit, patch_pieces.read(repository, *command, "--patch", *plainly)


async def settings(source: Source, *, with_values: bool) -> dict[str, Any]:
    """As `source_acts.configure_source` takes them, with what detection has found.

    Variables often hold secrets, so their values are for owners.
    """
    environment = source.environment
    return vars(environment) | {
        "only_in_ci": list(environment.only_in_ci),
        "files": list(environment.files),
        "variables": [f"{name}={value if with_values else '…'}" for name, value in environment.variables.items()],
        "ports": list(map(str, environment.ports)),
        "hosts": [rule.command for rule in await rules.hosts_of(source)],
        "path_checks": [f"{pattern}={command}" for pattern, command in environment.path_checks.items()],
    }


async def _history(source: Source, repository: Repository, ref: str) -> list[Commit]:
    shape = ("-z", "--no-show-signature", "--first-parent", f"-{MOST_COMMITS}", "--format=%H%n%an%n%cI%n%s")
    entries = await repository.names("log", *shape, ref, "--")
    rows = [entry.split("\n", 3) for entry in entries]
    landed = await issues.where(source.workspace, "landed = ANY($3)", [row[0] for row in rows])
    numbers = {issue.landed: issue.number for issue in landed}
    return [
        Commit(sha, who, datetime.fromisoformat(time), subject, numbers.get(sha)) for sha, who, time, subject in rows
    ]
