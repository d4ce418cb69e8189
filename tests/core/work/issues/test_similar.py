from core.base.search import model, search_processes
from core.base.store.database import fetch, fetch_value, transaction
from core.base.store.schema_upgrade import migrate
from core.control.actions.admin import source_acts
from core.team.agents import agents
from core.team.workspace import threads
from core.work.issues import duplicates, issue_index
from core.work.issues.issues import Issue
from core.work.issues.similar import similar
from tests.repositories import UserRepository

TITLES = ["Add dark mode", "Export crashes on empty files", "Users cannot log in", "Upgrade Postgres"]


async def add(workspace, title, description="", **values):
    """As an import does, merging nothing away."""
    number = await fetch_value("SELECT count(*) + 1 FROM issue WHERE workspace = $1", workspace)
    manager, thread = (await agents.every(workspace))[0].id, await threads.home(workspace)
    return await Issue.add(
        workspace=workspace,
        number=number,
        title=title,
        description=description,
        thread=thread,
        manager=manager,
        **values,
    )


async def titles(crew, text):
    return [each.issue.title for each in (await similar(crew.settings, crew.workspace, text, 5)).issues]


async def test_issues_are_ranked_by_words_as_they_come_and_change_and_in_their_workspace_only(crew, tmp_path):
    assert await titles(crew, "crash") == []
    async with transaction():
        issues = [await add(crew.workspace, title) for title in TITLES]
    await issue_index.catch_up(crew.workspace)
    folder = UserRepository(tmp_path / "other").path
    other = await source_acts.adopt_folder(crew.owner, crew.settings.home, folder, None, setup="", check="")
    await add(other.workspace, "Crash when exporting")
    found = await similar(crew.settings, crew.workspace, "crash when exporting", 5)
    assert [each.issue.title for each in found.issues] == [TITLES[1]] and found.note.startswith("By words alone.")
    await issues[1].change(title="Slow start")
    await issues[3].change(description="The exporter will crash otherwise.")
    assert await titles(crew, "crash when exporting") == [TITLES[3]]
    assert await duplicates.repeated(crew.workspace, None, "Crash when exporting", "") is None


async def test_issues_from_before_the_index_are_found(crew):
    await fetch("DROP TABLE indexed_issue, indexed_document")
    await fetch("DROP FUNCTION index_issue_again CASCADE")
    await fetch("DELETE FROM migration WHERE name = 'm0004_search'")
    old = await add(crew.workspace, TITLES[0])
    await migrate()
    assert (await duplicates.repeated(crew.workspace, None, "add a dark mode", "")).id == old.id
    assert await titles(crew, "dark") == [TITLES[0]]


async def test_only_an_open_issue_of_the_same_source_and_subject_is_repeated(crew):
    source, about = crew.source.id, "Signing in with an expired token kills the server."
    await add(crew.workspace, "Fix the crash", about, source=source, status="done")
    assert await duplicates.repeated(crew.workspace, source, "Fix the crash", about) is None
    first = await add(crew.workspace, "Fix the crash", about, source=source)
    async with transaction():
        for description in ("", about, "The server dies on a token that has expired."):
            assert (await duplicates.repeated(crew.workspace, source, "fix crashes!", description)).id == first.id
    assert (
        await duplicates.repeated(crew.workspace, source, "Fix the crash", "Printing an empty invoice hangs.") is None
    )
    assert await duplicates.repeated(crew.workspace, None, "Fix the crash", about) is None


async def test_neighbours_are_open_and_near_by_words_or_else_by_meaning(embeddings, crew):
    for title in TITLES:
        await add(crew.workspace, title)
    await add(crew.workspace, "Fix dark mode", status="done")
    new = [
        await add(crew.workspace, title) for title in ("Remove dark mode", "People are unable to sign in", "Add a logo")
    ]

    async def neighbours():
        return [[near.title for near in await duplicates.neighbours(crew.settings, each)] for each in new]

    assert await neighbours() == [[TITLES[0]], [], []]
    await model.obtain(crew.settings, search_processes.embedder(), insist=True)
    assert await neighbours() == [[TITLES[0]], [TITLES[2]], []]
