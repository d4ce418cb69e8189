"""One move towards landing a source's queued changes: rebase them into a batch, check it, or move the target branch."""

from collections.abc import Awaitable
from dataclasses import dataclass, field
from itertools import takewhile

from core.base.sandbox.machine import Machine
from core.base.store.database import OUTAGES
from core.base.system.logs import explain
from core.control.steps import merge_batch, merge_checks, merge_move, merge_rules, merge_stash
from core.control.steps.merge_batch import Batch, Entry, Link, Links
from core.control.steps.merge_outcomes import Landed, Outcomes, Outdated, Waiting, for_each
from core.team.workspace.sources import Source
from core.work.delivery import changes, check_plans, pushes, target_branch
from core.work.delivery.changes import Conflict, Rebaser
from core.work.repositories import folders, mirrors


@dataclass
class Attempts:
    """For one source, for as long as its settings stay as they are."""

    machine: Machine
    source: Source
    links: Links = field(default_factory=Links)
    _paths: dict[str, list[str]] = field(default_factory=dict)

    async def attempt(self, entries: list[Entry], *, others_wait_at: str) -> Outcomes:
        """What became of any of them. The queue is read again afterwards, so each move starts from how things stand.

        If the branch has left the commit at which others wait, nothing is done, so that those keep their place.
        """
        return await _or_waits(entries, self._attempt(entries, others_wait_at))

    async def _attempt(self, entries: list[Entry], others_wait_at: str) -> Outcomes:
        home, source = self.machine.settings.home, self.source
        if outdated := await self._outdated(entries):
            return outdated
        tip = await mirrors.sync(home, source)
        if others_wait_at not in ("", tip):
            return []
        if landed := await self._landed_already(entries, tip):
            return landed
        await merge_move.release(entries)
        if on_red_base := [each for each in entries if each.issue.broken_base == tip]:
            return for_each(on_red_base, Waiting(""))
        push = entries[0].merge.push  # a push takes along all that is before it
        entries = list(takewhile(lambda each: each.merge.push == push, entries))
        batch = self.links.batch_on(tip, entries)
        if blocked := await self._blocked(entries, batch):
            return blocked
        if push and await merge_move.or_no_push(entries, pushes.catch_up(home, source, tip)):
            return []
        size = len(batch)
        if halted := await self._grow(batch, entries, tip):
            return halted
        if passed := merge_batch.passed_part(batch):
            return await _or_halve(passed, merge_move.land(home, source, passed, tip))
        if len(batch) > size:  # more may have been approved meanwhile
            return []
        part = merge_batch.part_to_check(batch)
        return await _or_halve(part, merge_checks.check(self.machine, source, part, self.links))

    async def _outdated(self, entries: list[Entry]) -> Outcomes:
        """Those that were queued under a policy which has changed since."""
        if self.source.lands_on_remote:
            return for_each(entries, Outdated("the delivery policy has changed"))
        found: Outcomes = []
        for each in entries:
            if each.merge.approval is None and each.merge.state == "queued":
                paths = await self._paths_of(each.merge.commit)
                if reason := await merge_rules.reason_to_ask(
                    self.machine.settings.home, each.issue, self.source, paths
                ):
                    found.append((each, Outdated(reason)))
        return found

    async def _landed_already(self, entries: list[Entry], tip: str) -> Outcomes:
        """As after a kill between the branch's move and its record."""
        mirror = mirrors.mirror_of(self.machine.settings.home, self.source)
        return [
            (each, Landed(each.merge.candidate))
            for each in entries
            if each.merge.candidate and await mirror.contains(tip, each.merge.candidate)
        ]

    async def _blocked(self, entries: list[Entry], batch: Batch) -> Outcomes:
        """Those that something of the user's is in the way of. A rebase may have moved a change to other files."""
        paths = {each.merge.id: await self._paths_of(each.merge.commit) for each in entries}
        paths |= {link.entry.merge.id: link.paths for link in batch}
        every_path = [path for own in paths.values() for path in own]
        if not await self._obstacle(every_path):
            return []
        for each in entries:
            await merge_stash.clear_or_ask(self.machine.settings.home, self.source, each, paths[each.merge.id])
        watch = await target_branch.watch(self.source, every_path)
        reasons = [(each, await self._obstacle(paths[each.merge.id])) for each in entries]
        return [(each, Waiting(reason, watch)) for each, reason in reasons if reason]

    async def _obstacle(self, paths: list[str]) -> str:
        if self.source.branch:
            return await target_branch.obstacle(self.source, paths)
        return await target_branch.obstacle_in_folder(self.machine.settings.home, self.source, paths)

    async def _grow(self, batch: Batch, entries: list[Entry], tip: str) -> Outcomes:
        """Add to `batch` those that fit. Returns the first that cannot land whatever becomes of the others."""
        home, members = self.machine.settings.home, {link.entry.merge.id for link in batch}
        folder = folders.checkout_in(folders.merge_queue(home, self.source), self.source, "rebase")
        async with changes.rebaser(home, self.source, folder) as rebaser:
            for entry in entries:
                if entry.merge.id in members or not self.links.may_grow(batch, tip):
                    continue
                if halted := await _or_waits([entry], self._add(batch, entry, tip, rebaser)):
                    return halted
        return []

    async def _add(self, batch: Batch, entry: Entry, tip: str, rebaser: Rebaser) -> Outcomes:
        """One that conflicts within the batch is left for the next, since what it conflicts with may never land."""
        commit, issue = entry.merge.commit, entry.issue
        onto = batch[-1].candidate if batch else tip
        if not self.source.branch and not set(await self._paths_of(commit)).isdisjoint(merge_batch.paths_of(batch)):
            return []  # after a kill, a file that two changes have written would pass for the user's own edit
        candidate = await rebaser.rebase(issue, commit, onto)
        if isinstance(candidate, Conflict):
            return [] if batch else [(entry, candidate)]
        paths = await self._paths_of(commit if candidate == onto else candidate)
        link = Link(entry, onto, candidate, paths)
        if not batch:
            check = check_plans.for_paths(self.source, paths).check
            link.has_passed = (candidate, check) == (issue.commit, issue.checked_with)
        self.links.add(link)
        batch.append(link)
        return []

    async def _paths_of(self, commit: str) -> list[str]:
        if commit not in self._paths:
            files = await changes.files(self.machine.settings.home, self.source, commit)
            self._paths[commit] = [file.path for file in files]
        return self._paths[commit]


async def _or_waits(entries: list[Entry], work: Awaitable[Outcomes]) -> Outcomes:
    try:
        return await work
    except OUTAGES:
        raise
    except Exception as error:
        return for_each(entries, Waiting(f"{explain(error).rstrip('.')}. Mend that", is_error=True))


async def _or_halve(batch: Batch, work: Awaitable[Outcomes]) -> Outcomes:
    """An error may be of one change alone, which must hold up no other. A lock of the user's git stops them all."""
    outcomes = await _or_waits(merge_batch.entries_of(batch), work)
    errors = [each.reason for _, each in outcomes if isinstance(each, Waiting) and each.is_error]
    if len(batch) > 1 and errors and not target_branch.tells_of_a_lock(errors[0]):
        batch[-1].suspect()
        return []
    return outcomes
