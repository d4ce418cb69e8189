"""`take`, `give` and `adopt`: the git work around the acts in `takeover_acts.py`. Each is safe to repeat."""

from dataclasses import dataclass
from pathlib import Path

from core.base.sandbox.machine import Machine
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.delivery import takeover_acts
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace, changing
from core.work.checkouts import takeover_checkouts, worker_loans
from core.work.checkouts.clones import Clone
from core.work.delivery import changes, pulls, pushes, takeovers
from core.work.issues import issues
from core.work.issues.issue_steps import ASSIGNEES_STEPS, NO_STEP
from core.work.issues.issues import LATEST, Issue
from core.work.repositories import mirrors

UNFINISHED = "Finish the work, and submit it."


@dataclass(frozen=True)
class Taken:
    issue: Issue
    folder: Path
    branch: str


async def take(machine: Machine, person: Person, workspace_id: int, number: int, into: Path | None = None) -> Taken:
    home = machine.settings.home
    if into and (await issues.numbered(workspace_id, number)).step != "taken":
        takeover_checkouts.require_vacant(home, into)
    issue = await takeover_acts.hold(person, workspace_id, number)
    clone, work = await Clone.of(machine, issue), await takeovers.latest(issue)
    if not work.start:
        folder, branch = await takeover_checkouts.vacancy(home, clone.source, number, clone.branch)
        takeover_checkouts.require_vacant(home, folder := into or folder)
        base, start = await _work_so_far(clone)
        await work.change(folder=str(folder), branch=branch, base=base, start=start)
    elif into and not Path(work.folder, ".git").exists():
        takeover_checkouts.require_vacant(home, into)
        await work.change(folder=str(into))
    await takeover_checkouts.make(home, clone.source, work.start, Path(work.folder), work.branch)
    return Taken(issue, Path(work.folder), work.branch)


async def _work_so_far(clone: Clone) -> tuple[str, str]:
    """Its base, and a commit with all that the builder has done, submitted or not."""
    home, issue, source = clone.machine.settings.home, clone.issue, clone.source
    pull = await pulls.of(issue)
    await worker_loans.reclaim(clone)
    if not (issue.base and clone.folder.exists()):
        if kept := await changes.kept_work(clone):
            return kept.base, kept.commit
        return (tip := await pushes.start_of(home, source, pull)), tip
    if issue.onto not in ("", LATEST, issue.base):
        await clone.move_onto(issue.onto)
        async with changing(issue.workspace):
            await issue.change(base=issue.onto, onto="")
    tree = await clone.collect()
    if tree == await changes.tree_of(home, source, issue.base):
        start = pull.head if pull and pull.head and not pull.resolves else issue.base
        return start, start
    is_on_base = issue.commit and await mirrors.mirror_of(home, source).contains(issue.commit, issue.base)
    if is_on_base and tree == await changes.tree_of(home, source, issue.commit):
        return issue.base, issue.commit
    return issue.base, await changes.pin(clone, tree, issue.summary, may_sign=False)


async def give(
    home: Path, person: Person, workspace_id: int, number: int, *, wish: str = "", committed_only: bool = False
) -> tuple[Issue, bool]:
    """Also whether it goes to a builder first, as unfinished work does that the person has added nothing to."""
    issue, work = await takeover_acts.held(person, workspace_id, number)
    if not work.start:
        raise Refusal(f"Taking #{number} over was cut short: run `pocketcrew take {number}` again first.")
    source = await Source.get(issue.source)
    theirs, head = await takeover_checkouts.head_of(
        source, Path(work.folder), work.branch, leaving_the_rest=committed_only
    )
    base, head, summary = work.base, head or work.start, issue.summary
    pull, mirror, resolves = await pulls.of(issue), mirrors.mirror_of(home, source), ""
    if head != work.start:
        fork = await takeover_checkouts.bring(home, source, theirs, head)
        # They may have rebased. The head of a pull request stays the base, unless they have taken the target in.
        if await mirror.contains(mirrors.TARGET, base):
            base = fork
        elif pull and pull.number and not await mirror.contains(base, fork):
            base, resolves = fork, base
        subjects = await takeover_checkouts.subjects(home, source, head, work.start, fork)
        summary = "\n\n".join(filter(None, [summary, _listed([each for each in subjects if each != issue.title])]))
    wish = wish.strip() or (UNFINISHED if head == work.start and work.step in (NO_STEP, *ASSIGNEES_STEPS) else "")
    if not (wish or (work.step == "published" and head == work.start)):
        await _require_fit(home, source, base, head, f"Say what a builder is to do with --task, or cancel #{number}.")
    async with changing(workspace_id):
        if pull and resolves:
            await pull.change(resolves=resolves)
        return await takeover_acts.hand_back(person, issue, base, head, summary, wish), bool(wish)


async def adopt(
    home: Path, person: Person, thread: Thread, source: Source, branch: str, *, title: str = "", wish: str = ""
) -> Issue:
    """Only what is committed on the branch is taken, and the branch is left as it is."""
    await people.require(person, await Workspace.get(source.workspace), "approver")
    head = await takeover_checkouts.branch_named(source, branch)
    base = await takeover_checkouts.bring(home, source, mirrors.users_repository(source), head)
    await _require_fit(home, source, base, head, f"Commit your work on {branch} first.")
    subjects = await takeover_checkouts.subjects(home, source, head, base)
    title = title.strip() or one_line(next(iter(subjects), ""), takeover_acts.LONGEST_TITLE) or branch
    summary = _listed([each for each in subjects if each != title])
    return await takeover_acts.file_branch(
        person, thread, source, title, branch, base=base, head=head, summary=summary, wish=wish.strip()
    )


async def _require_fit(home: Path, source: Source, base: str, head: str, advice: str) -> None:
    tree = await changes.tree_of(home, source, head)
    if tree == await changes.tree_of(home, source, base):
        raise Refusal(f"That holds nothing that {source.destination} does not have. {advice}")
    await changes.require_fit(home, source, base, tree)


def _listed(subjects: list[str]) -> str:
    return "\n".join(f"- {one_line(each, 200)}" for each in subjects)
