"""The card that offers to put the user's uncommitted edits aside for a merge. `merge_stash.py` carries it out."""

import json
from pathlib import Path

from core.base.jobs.queue import enqueue
from core.base.system.text_length import one_line
from core.base.system.text_lists import some_of
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.permissions.rights import as_person
from core.team.workspace.people import NotAllowed, Person
from core.work.delivery import merges
from core.work.delivery.merges import Merge
from core.work.issues.issues import Issue

MOST_FILES_NAMED, MOST_NEWER_NAMED = 15, 3
LONGEST_PATH = 80
OPTIONS = (Option("stash", "Stash and merge", "Stash allowed"), Option("leave", "Leave them", "Left as they are"))


def stash_name(issue: Issue) -> str:
    return f"pocketcrew: before #{issue.number}"


def typed_since(issue: Issue, paths: list[str]) -> str:
    named = some_of([one_line(path, LONGEST_PATH) for path in paths], MOST_NEWER_NAMED)
    return f"⚠️ #{issue.number} lacks what you have changed in {named} since you handed it over."


async def ask(issue: Issue, merge: Merge, folder: Path, paths: list[str], newer: list[str]) -> None:
    """Not again for files that the person has chosen to leave. The `newer` ones were edited after the hand-over."""
    subject = json.dumps([merge.id, paths])
    last = await asks.last_decided(issue.id, "stash")
    if last and last.subject == subject and not last.is_yes:
        return
    outdated = [each for each in await asks.open_about(issue.workspace, issue.id, "stash") if each.subject != subject]
    await asks.withdraw(outdated, "other files are in the way now.")
    text = (
        f"{issue.label} grew from uncommitted edits, and those are still in {folder}. They would go, with anything "
        f'that you have typed in these files since, to the git stash "{stash_name(issue)}", so nothing is lost. '
        "If you leave them, it merges once you have committed or moved them."
    )
    if newer:
        text = f"{typed_since(issue, newer)}\n\n{text}"
    more = [f"and {len(paths) - MOST_FILES_NAMED} more"] if len(paths) > MOST_FILES_NAMED else []
    named = "\n".join([*paths[:MOST_FILES_NAMED], *more])
    card = Card(f"Put your edits aside, so that #{issue.number} can merge?", OPTIONS, text, code=named)
    await asks.raise_ask(issue.workspace, issue.thread, "stash", card, subject=subject, issue=issue.id)


async def decided(ask: Ask, person: Person) -> None:
    if not person.operator:
        raise NotAllowed("Those are the files of whoever runs pocketcrew, who alone can answer this.")
    merge_id, paths = json.loads(ask.subject)
    if ask.is_yes:
        await (merge := await Merge.get(merge_id)).change(may_stash=paths)
        await enqueue(merges.MERGE_JOB, merge.source)
    else:
        await asks.add_outcome(ask, "If you change your mind, /attention offers it again.")


async def offer_again(person: Person, workspace_id: int) -> None:
    """For merges that still wait behind edits which were left, since a phone has no other way to move those."""
    if not person.operator:
        return
    async with as_person(person, workspace_id, "viewer"):
        for issue in await Issue.query("SELECT * FROM issue WHERE workspace = $1 AND step = 'merging'", workspace_id):
            last, merge = await asks.latest_about(issue.id, "stash"), await merges.pending_for(issue)
            was_left = last and last.state == "decided" and not last.is_yes
            if last and was_left and merge and merge.waiting_for and json.loads(last.subject)[0] == merge.id:
                await asks.raise_ask(
                    workspace_id, last.thread, "stash", last.card, subject=last.subject, issue=issue.id
                )
