"""People and agents reading and writing the wiki."""

from core.base.system.refusal import Clash, Refusal
from core.control.actions.act_result import ActResult
from core.knowledge import lookup, primer
from core.knowledge.lookup import Opened
from core.knowledge.memory import entries, wrap_ups
from core.knowledge.wiki import page_edits, pages, titles
from core.knowledge.wiki.page_edits import Author
from core.knowledge.wiki.pages import Page, Revision
from core.team.permissions.rights import as_agent, as_person
from core.team.turns.leases import Lease
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace


def author(actor: Person | Lease) -> Author:
    return (
        Author(actor.name, is_person=True) if isinstance(actor, Person) else Author(actor.agent.name, is_person=False)
    )


async def read(person: Person, workspace: Workspace, name: str) -> Opened:
    await people.require(person, workspace, "viewer")
    return await lookup.look_up(workspace.id, name)


async def history(person: Person, workspace: Workspace, name: str) -> list[Revision]:
    await people.require(person, workspace, "viewer")
    return await pages.history(await pages.require(workspace.id, name))


async def revision_of(person: Person, workspace: Workspace, name: str, number: int) -> Revision:
    if found := next((each for each in await history(person, workspace, name) if each.number == number), None):
        return found
    raise Refusal(f"{name} has no revision {number}: `pocketcrew kb history` lists them.")


async def save(
    person: Person, workspace_id: int, title: str, body: str, revision: int | None = None
) -> ActResult[Page]:
    async with as_person(person, workspace_id, "member"):
        return _saved(await page_edits.save(workspace_id, title, body, author(person), revision=revision))


async def create(person: Person, workspace_id: int, title: str, body: str) -> ActResult[Page]:
    """Never in the place of a page that somebody has written."""
    async with as_person(person, workspace_id, "member"):
        taken = await pages.titled(workspace_id, titles.valid(title))
        if taken and taken.body and taken.body != body.strip():
            problem = f"There is already a page called {taken.title}: choose another title, or add your text to it."
            raise Clash(problem, {"add": "Add to that page"})
        return await save(person, workspace_id, title, body)


async def append(person: Person, workspace_id: int, title: str, text: str) -> ActResult[Page]:
    async with as_person(person, workspace_id, "member"):
        return _saved(await page_edits.append(workspace_id, title, text, author(person)))


async def restore(person: Person, workspace_id: int, name: str, number: int) -> ActResult[Page]:
    async with as_person(person, workspace_id, "member") as workspace:
        old = await revision_of(person, workspace, name, number)
        page = await page_edits.restore(old, author(person))
    return ActResult(page, f"Revision {number} is back, and {page.title} is at revision {page.revision}.")


async def rename(person: Person, workspace_id: int, name: str, title: str) -> ActResult[Page]:
    async with as_person(person, workspace_id, "member"):
        page = await pages.require(workspace_id, name)
        former_title = page.title
        await entries.retarget(workspace_id, await page_edits.rename(page, title, author(person)))
        page = await Page.get(page.id)
    return ActResult(page, f"Renamed {former_title} to {page.title}, and changed the links to it.")


async def delete(person: Person, workspace_id: int, title: str) -> ActResult[Page]:
    """Only by its whole title, since its history goes with it."""
    async with as_person(person, workspace_id, "approver"):
        page = await pages.require(workspace_id, title)
        if not await pages.titled(workspace_id, title):
            raise Refusal(f"To delete {page.title}, give that whole title.")
        await page_edits.delete(page)
        await _forget_reports_of(page)
    return ActResult(page, f"Deleted what was written on {page.title}." if page.made else f"Deleted {page.title}.")


async def _forget_reports_of(page: Page) -> None:
    """A report quotes its research page, and would go on telling agents what was deleted."""
    for report in await entries.latest(page.workspace, ["report"]):
        if report.text.startswith(f"[[{page.title}]]"):
            await entries.delete(report)
            await wrap_ups.requote(report)
            await primer.renew(page.workspace)


async def write_as_agent(lease: Lease, title: str, text: str, revision: int | None) -> ActResult[Page]:
    """Only an agent that names the revision it read can replace what is there."""
    async with as_agent(lease, "manager", "builder", "scout") as workspace:
        if revision is None:
            return _saved(await page_edits.append(workspace.id, title, text, author(lease)))
        return _saved(await page_edits.save(workspace.id, title, text, author(lease), revision=revision))


def _saved(page: Page) -> ActResult[Page]:
    return ActResult(page, f"Saved: {page.title} is at revision {page.revision}.")
