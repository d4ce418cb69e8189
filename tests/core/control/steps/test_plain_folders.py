import inspect
import os
import shutil

import pytest

from bot.cli import takeover, undo
from bot.cli.common.session import Session
from core.base.system.git import Repository
from core.control.actions.admin import source_acts
from core.control.reports import source_reports
from core.control.triggers import schedule_timer
from core.team.automation.schedules import Firing
from core.work.repositories import mirrors, plain_folders, source_inspection
from tests.core.control.steps.test_merge_batch import approve, builds, cards_for, until_empty
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, submit, write
from tests.repositories import CHECK, FILES


@pytest.fixture
async def folder(crew, tmp_path):
    """The workspace's only source."""
    (folder := tmp_path / "my site").mkdir()
    for name, text in (FILES | {".env": "secret", "dos.txt": "a\r\n", ".gitattributes": "* text=auto\n"}).items():
        (folder / name).write_bytes(text.encode())
    await source_acts.remove_source(crew.owner, crew.source)
    source = (
        await source_acts.add_source(
            crew.owner, crew.workspace, await source_inspection.inspect(crew.settings.home, folder)
        )
    ).facts
    crew.source = (await source_acts.configure_source(crew.owner, source, check=CHECK)).facts
    return folder


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_a_moved_folder_is_the_same_source_and_another_of_its_template_is_not(crew, folder, tmp_path):
    async def adopt(path):
        return await source_acts.adopt_folder(crew.owner, crew.settings.home, path, None, setup=None, check=None)

    await crew.start()
    ask = await crew.to_card("alpha")
    other = shutil.copytree(folder, tmp_path / "other")
    (other / "README.md").write_text("Another project.\n")
    moved = folder.rename(tmp_path / "moved")
    await crew.answer(ask, "Merge")
    await crew.heard("give its new place to `pocketcrew source add`")
    assert (await adopt(other)).id != crew.source.id
    assert (await adopt(moved)).id == crew.source.id
    await crew.issue(status="done")
    assert (moved / "alpha.txt").exists() and not (other / "alpha.txt").exists()


async def test_a_change_lands_beside_the_users_other_edits_and_leaves_nothing_else(crew, folder):
    (folder / os.fsdecode(b"caf\xe9.txt")).write_text("odd name")
    await crew.start()
    ask = await crew.to_card("alpha")
    assert "Into the folder of my site: 1 file" in ask.card.text and "Checks passed" in ask.card.text
    (folder / "notes.txt").write_text("edited meanwhile\n")
    (folder / "README.md").unlink()
    before = contents(folder)

    await crew.answer(ask, "merge")
    await crew.heard("Merged into the folder")
    assert contents(folder) == before | {"alpha.txt": b"alpha\n"}
    history = (await source_reports.standing(crew.settings.home, crew.source)).history
    assert [(each.subject, each.issue) for each in history] == [("Add alpha", 1), *[(plain_folders.AS_FOUND, None)] * 2]
    _, pieces = await source_reports.patch(crew.settings.home, crew.source, history[0].id)
    assert "+alpha" in "".join([piece async for piece in pieces])
    assert ".env" not in await mirrors.mirror_of(crew.settings.home, crew.source).run("ls-tree", mirrors.TARGET)


async def test_a_file_that_the_user_has_changed_since_is_not_written_even_in_other_lines(crew, folder):
    long = "".join(f"{number}\n" for number in range(20))
    (folder / "notes.txt").write_text(long)
    crew.cast.builder = in_order(
        lambda request: write(request, "notes.txt", long + "theirs\n"), submit(), "Done.", submit()
    )
    await crew.start()
    first = await crew.to_card("alpha")
    (folder / "notes.txt").write_text("mine\n" + long)

    await crew.answer(first, "merge")
    await crew.heard("edits made in the folder since, in notes.txt")
    second = await crew.ask("merge")
    assert (folder / "notes.txt").read_text() == "mine\n" + long
    await crew.answer(second, "merge")
    await crew.issue(status="done")
    assert (folder / "notes.txt").read_text() == f"mine\n{long}theirs\n"


async def test_a_file_that_has_no_history_is_never_overwritten(crew, folder):
    def forcing(request):
        steps = [Call("run_command", {"command": "echo theirs > .env; git add -f .env"}), submit()]
        return [*steps, "Done."][min(len(request.texts("result")), 2)]

    crew.cast.builder = forcing
    await crew.start()
    await crew.answer(await crew.to_card("alpha"), "merge")
    await crew.heard("are in the way: .env")
    assert (folder / ".env").read_text() == "secret"


async def test_a_landing_that_a_kill_cut_short_is_finished(crew, folder):
    await crew.start()
    ask = await crew.to_card("alpha")
    (folder / "alpha.txt").write_text("alpha\n")  # written, and not yet recorded
    await crew.answer(ask, "merge")
    await crew.issue(status="done")
    assert len(await crew.events("ask")) == 1


async def test_a_folder_that_is_too_large_is_refused_with_the_remedy(crew, folder, monkeypatch):
    monkeypatch.setattr(plain_folders, "MOST_FILES", 3)
    await crew.start()
    await crew.say("please add alpha")
    assert ".gitignore" in (await crew.ask("stuck")).card.text


async def test_a_hired_builders_change_is_taken_and_given_at_the_terminal_and_undone(crew, office, folder, capsys):
    async def run(command, *words):
        arguments = command.make_context(command.name, list(words)).params
        session = Session(crew.settings, crew.owner, arguments.pop("workspace_name"), arguments.pop("as_json"))
        await inspect.unwrap(command.callback)(session, **arguments)
        return capsys.readouterr().out

    await office.hire("Backend")
    await crew.start()
    await office.command("/new Add alpha\nplease add alpha")
    await office.command("/assign 1 backend")
    await crew.ask("merge")
    before, mine = contents(folder), folder.with_name("my site-issue-1")
    assert f"{mine}\nThe builder has no conversation" in await run(takeover.take, "1")
    (mine / "alpha.txt").write_text("mine\n")
    await Repository(mine).run("commit", "-am", "Finish it")
    assert "checked and reviewed" in await run(takeover.give, "1")
    await crew.answer(await crew.ask("merge"), "merge")
    await crew.issue(status="done")
    assert contents(folder) == before | {"alpha.txt": b"mine\n"}
    await run(undo.undo, "1")
    await crew.answer(await crew.ask("merge"), "merge")
    await crew.issue(2, status="done")
    assert contents(folder) == before


async def test_a_heartbeat_takes_the_users_edit_for_a_change_and_its_own_merge_for_none(crew, office, folder, clock):
    async def runs_after_an_hour():
        clock.advance(hours=1)
        await schedule_timer.tick(crew.settings)
        return await Firing.count()

    await office.command("/schedules add @hourly @builder please add alpha")
    await crew.start()
    assert await runs_after_an_hour() == 0
    (folder / "mine.txt").write_text("by hand")
    assert await runs_after_an_hour() == 1
    await crew.answer(await crew.ask("merge"), "Merge")
    await crew.issue(status="done")
    assert await runs_after_an_hour() == 1 == await runs_after_an_hour()


async def test_changes_that_are_approved_together_all_land_also_two_in_one_file(crew, folder):
    builds(crew, alpha="sed -i.log s/one/uno/ notes.txt; rm *.log", beta="echo four >> notes.txt")
    cards = await cards_for(crew, ("alpha", "beta", "gamma"))
    (folder / "README.md").write_text("edited meanwhile")
    await approve(crew, cards, {})
    await until_empty(crew)
    texts = [(folder / name).read_text() for name in ("notes.txt", "gamma.txt", "README.md")]
    assert texts == ["uno\ntwo\nthree\nfour\n", "gamma\n", "edited meanwhile"]
