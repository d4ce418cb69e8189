from core.work.checkouts import copied_files
from core.work.repositories import mirrors


async def test_a_clone_gets_the_listed_files_that_are_ignored_and_no_others(crew, tmp_path):
    crew.repository.commit({".worktreeinclude": ".env\ndraft.txt\n"})
    crew.repository.write({".env": "KEY=1", "draft.txt": "listed only", "build.log": "ignored only"})
    home, folder = crew.settings.home, tmp_path / "clone"
    await mirrors.check_out(home, crew.source, await mirrors.sync(home, crew.source), folder)

    await copied_files.put_in(home, crew.source, folder)

    assert copied_files.made_in(folder) == [".env"] and (folder / ".env").read_text() == "KEY=1"
    assert not (folder / "draft.txt").exists() and not (folder / "build.log").exists()
