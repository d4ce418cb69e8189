"""A repository that has been moved is the same source, once its new place is given."""

from core.control.actions.admin import source_acts
from core.work.repositories import mirrors
from tests.repositories import UserRepository


async def adopt(crew, folder):
    return await source_acts.adopt_folder(crew.owner, crew.settings.home, folder, None, setup=None, check=None)


async def test_a_change_that_waits_to_merge_lands_in_the_new_place(crew):
    await crew.start()
    ask = await crew.to_card("alpha")
    crew.repository.path = crew.repository.path.rename(crew.repository.path.with_name("elsewhere"))
    await crew.answer(ask, "Merge")
    await crew.heard("give its new place to `pocketcrew source add`")
    source = await adopt(crew, crew.repository.path)
    assert (source.id, source.name, source.check) == (crew.source.id, "shop", crew.source.check)
    await crew.issue(status="done")
    assert crew.repository.read("alpha.txt") == "alpha\n"


async def test_neither_a_second_clone_nor_another_repository_takes_its_place(crew, tmp_path):
    await mirrors.sync(crew.settings.home, crew.source)
    crew.repository.git("clone", "--quiet", ".", str(tmp_path / "copy"))
    assert (await adopt(crew, tmp_path / "copy")).id != crew.source.id
    crew.repository.path.rename(tmp_path / "elsewhere")
    assert (await adopt(crew, UserRepository(tmp_path / "bank", {"bank.txt": ""}).path)).id != crew.source.id
