"""People and agents adding to the team's memory, and people correcting it."""

from collections.abc import Collection
from datetime import timedelta
from typing import Literal

from core.base.store.rows import now
from core.base.system.refusal import Clash, Refusal
from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.control.actions.knowledge.wiki_acts import author
from core.knowledge import knowledge_jobs, primer
from core.knowledge.memory import entries, learnings, wrap_ups
from core.knowledge.memory.entries import Kind, Memory
from core.knowledge.wiki import markup, research
from core.team.permissions.rights import as_agent, as_person
from core.team.turns.leases import Lease
from core.team.workspace import people, sources
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace, changing
from core.work.issues import issues
from core.work.issues.issues import Issue

FOR_PEOPLE: tuple[Kind, ...] = ("decision", "learning", "phase", "objectives", "journal")
QUIET_FOR = timedelta(minutes=30)
MOST_OPEN_ISSUES = 200
NO_MEMORIES = "Nothing is remembered yet."

OnClash = Literal["ask", "add", "replace"]


async def read(
    person: Person, workspace: Workspace, kinds: Collection[str], limit: int | None, skip: int = 0
) -> list[Memory]:
    await people.require(person, workspace, "viewer")
    return await entries.latest(workspace.id, kinds, limit, skip)


async def read_one(person: Person, workspace: Workspace, number: int) -> Memory:
    await people.require(person, workspace, "viewer")
    return await entries.numbered(workspace.id, number)


async def add(
    person: Person, workspace_id: int, kind: Kind, text: str, on_clash: OnClash = "replace"
) -> ActResult[Memory]:
    """`on_clash` is for the phase and the objectives, of which a workspace has one each."""
    async with as_person(person, workspace_id, "member"):
        state = await entries.latest(workspace_id, [kind], 1) if kind in entries.STATE else []
        earlier = next((each for each in state if each.text != text.strip()), None)
        if earlier and on_clash == "ask":
            raise Clash(
                f"{kind.capitalize()}, so far:\n{earlier.text}", {"add": "Add to that", "replace": "Replace it"}
            )
        if earlier and on_clash == "add":
            return await correct(person, workspace_id, earlier.id, f"{earlier.text}\n{text.strip()}")
        present = await sources.of(workspace_id)
        source = present[0].id if kind == "learning" and len(present) == 1 else None
        added = await _by_a_person(await entries.add(workspace_id, kind, text, author(person), source=source))
    if earlier:
        return ActResult(added.facts, f"{added.sentence}\nWhat this replaces is now Journal {earlier.id}.")
    return added


async def correct(person: Person, workspace_id: int, number: int, text: str) -> ActResult[Memory]:
    async with as_person(person, workspace_id, "member"):
        memory = await entries.numbered(workspace_id, number)
        await entries.reword(memory, text, author(person))
        await wrap_ups.requote(memory)
        return await _by_a_person(memory)


async def forget(person: Person, workspace_id: int, numbers: Collection[int]) -> ActResult[list[Memory]]:
    async with as_person(person, workspace_id, "approver"):
        gone = [await entries.numbered(workspace_id, number) for number in dict.fromkeys(numbers)]
        for memory in gone:
            await entries.delete(memory)
            await wrap_ups.requote(memory)
        await primer.renew(workspace_id)
    return ActResult(gone, "\n".join(f"Forgot {each.title}: {one_line(each.text, 300)}" for each in gone))


async def decide_as_agent(lease: Lease, issue: Issue | None, text: str) -> Memory:
    async with as_agent(lease, "manager", "builder") as workspace:
        return await entries.add(workspace.id, "decision", text, author(lease), issues=[issue.number] if issue else [])


async def update_state(lease: Lease, given: dict[Kind, str | None]) -> ActResult[None]:
    texts = {kind: text for kind, text in given.items() if text and text.strip()}
    async with as_agent(lease, "manager") as workspace:
        if not texts:
            raise Refusal("Give a phase, objectives or a note.")
        for kind, text in texts.items():
            await entries.add(workspace.id, kind, text, author(lease))
    return ActResult(None, f"Saved the {' and the '.join(texts)}.")


async def note_learned(lease: Lease, learned: str | None) -> None:
    """Only what was meant as a lesson. Why a change was sent back is about that change, and stays in its record."""
    async with as_agent(lease, "builder", "reviewer") as workspace:
        issue = await Issue.get(lease.agent.issue)
        for line in (learned or "").strip().splitlines():
            await learnings.note(workspace.id, issue.id, issue.number, line.lstrip("-*• "), author(lease))


async def file_report(lease: Lease, text: str) -> None:
    """A scout's findings become a research page. Call this in the transaction that ends its turn."""
    scout = lease.agent
    if text.strip():
        issue = await Issue.get(scout.issue) if scout.issue else None
        question = issue.title if issue else scout.task.strip().partition("\n")[0] or scout.name
        page = await research.file(scout.workspace, question, text, author(lease))
        summary = f"[[{page.title}]]: {one_line(markup.as_words(text[:2000]), 300)}"
        await entries.add(scout.workspace, "report", summary, author(lease), issues=[issue.number] if issue else [])


async def wrap_up(person: Person, workspace_id: int) -> ActResult[Memory]:
    async with as_person(person, workspace_id, "member"):
        if made := await _wrap_up(workspace_id):
            return await _by_a_person(made)
    raise Refusal("Nothing has happened since the last wrap-up.")


async def wrap_up_if_quiet(workspace_id: int) -> None:
    """A stretch of work has ended once nothing has been noted for a while, and all that is open waits for a person."""
    since = await wrap_ups.unwrapped(workspace_id)
    if since and now() - since[-1].created >= QUIET_FOR:
        async with changing(workspace_id):
            ours = [issue for issue in await issues.under_way() if issue.workspace == workspace_id]
            if all(issue.status == "blocked" or issue.step in ("approval", "published") for issue in ours):
                await _wrap_up(workspace_id)


async def _wrap_up(workspace_id: int) -> Memory | None:
    still_open = [issue for issue in await issues.latest_in(workspace_id, MOST_OPEN_ISSUES) if not issue.is_closed]
    still_open.sort(key=lambda issue: bool(issue.step))  # the last are the ones that are sure to fit
    return await wrap_ups.wrap_up(workspace_id, [f"{each.label} ({issues.progress(each)})" for each in still_open])


async def _by_a_person(memory: Memory) -> ActResult[Memory]:
    await primer.renew(memory.workspace)
    if memory.source:
        await knowledge_jobs.sources_changed(memory.workspace)
    return ActResult(memory, memory.line)
