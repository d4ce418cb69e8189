"""A target branch that the user has renamed is still the target branch."""

import re
from dataclasses import replace

from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.team.messages import asks
from core.team.workspace import events, threads
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.issues.issues import Issue

_RENAME = re.compile(r"^(?:refs/heads/)?(\S+)@\{\d+\} Branch: renamed refs/heads/(\S+) to ", re.MULTILINE)


async def follow(source: Source, theirs: Repository) -> None:
    """For a source whose branch is gone. A branch's reflog goes with it, and tells each name that it has had."""
    search = ("--walk-reflogs", "--branches", "--grep-reflog=Branch: renamed", "--no-show-signature")
    renames = _RENAME.findall(await theirs.run("log", *search, "--format=%gD %gs", "--"))
    old, heirs = source.branch, {now for now, earlier in renames if earlier == source.branch}
    if len(heirs) != 1:
        raise Refusal(f"{source.name} has no branch {old}: choose one with `pocketcrew source set --branch`.")
    async with changing(source.workspace):
        stored = await Source.get(source.id)
        if stored.branch == old:
            await stored.change(branch=heirs.pop())
            await rename_on_cards(stored, old, asks_anew=False)
            news = f"You renamed {old} of {source.name} to {stored.branch}, so changes now go there."
            await events.emit(await threads.home(source.workspace), "progress", news)
    source.branch = stored.branch


async def rename_on_cards(source: Source, old: str, *, asks_anew: bool) -> None:
    for ask in await asks.open_in(source.workspace):
        if ask.kind == "merge" and (await Issue.get(ask.issue)).source == source.id:
            text = ask.card.text.replace(f"Into {old} of ", f"Into {source.branch} of ", 1)
            await asks.redraw(ask, replace(ask.card, text=text), asks_anew=asks_anew)
