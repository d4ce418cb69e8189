"""Repositories as people have them: tagged, partly cloned, renamed, or holding several projects."""

import shutil

import pytest

from core.base.system.git import Repository
from core.base.system.logs import explain
from core.base.system.refusal import Refusal
from core.control.actions.admin import source_acts
from core.team.messages.asks import Ask
from core.work.repositories import mirrors
from tests.repositories import UserRepository

A_CASE = "import unittest\nclass Api(unittest.TestCase):\n    def test_it(self): pass\n"


async def checkout_of(crew, tmp_path):
    home = crew.settings.home
    return await mirrors.check_out(home, crew.source, await mirrors.sync(home, crew.source), tmp_path / "checkout")


async def test_a_checkout_has_the_users_tags_as_they_are_now(crew, tmp_path):
    git = crew.repository.git
    git("tag", "-a", "v1", "-m", "One")
    crew.repository.commit({"a.txt": "a"})
    for change in (["tag", "light"], ["tag", "-d", "light"], ["tag", "-f", "v1"]):
        git(*change)
        checkout = await checkout_of(crew, tmp_path)
        assert await checkout.run("describe", "--tags") == git("describe", "--tags")
    assert await checkout.run("rev-parse", "origin/main") == git("rev-parse", "main")


@pytest.mark.parametrize(
    "options", ["--filter=blob:none", "--filter=tree:0", "--filter=blob:none --sparse", "--depth=1"]
)
async def test_a_clone_that_lacks_its_history_gets_a_change_merged(crew, tmp_path, options):
    shop = crew.repository
    shop.git("tag", "v1")
    shop.commit({"notes.txt": "second", "deep/a.txt": "a"})
    shop.git("checkout", "--quiet", "-b", "other")
    shop.commit({"notes.txt": "elsewhere"})
    shop.git("tag", "elsewhere")
    shop.git("checkout", "--quiet", "main")
    shop.commit({"notes.txt": "third"})
    shop.git("tag", "v3")
    shop.git("config", "uploadpack.allowFilter", "true")
    origin = UserRepository(tmp_path / "origin")
    shutil.rmtree(origin.path)
    shop.path.rename(origin.path)
    origin.git("clone", "--quiet", *options.split(), f"file://{origin.path}", str(shop.path))
    await source_acts.configure_source(crew.owner, crew.source, check="git describe --tags | grep ^v3")
    await crew.start()
    await crew.answer(await crew.to_card("alpha"), "merge")
    await crew.issue(status="done")
    assert shop.read("alpha.txt") == "alpha\n"


async def test_a_renamed_branch_is_followed_with_a_card_open(crew):
    await crew.start()
    card = await crew.to_card("alpha")
    crew.repository.git("branch", "-m", "main", "stem")
    crew.repository.git("branch", "-m", "stem", "trunk")
    await crew.answer(card, "merge")
    await crew.issue(status="done")
    await crew.heard("renamed main of shop to trunk")
    assert crew.repository.subjects("trunk")[0] == "Add alpha"


async def test_a_branch_that_is_gone_can_be_replaced_with_a_card_open(crew):
    await crew.start()
    card = await crew.to_card("alpha")
    crew.repository.git("checkout", "--quiet", "-b", "trunk")
    crew.repository.git("branch", "-D", "main")
    await source_acts.configure_source(crew.owner, crew.source, branch="trunk")
    card = await Ask.get(card.id)
    assert "Into trunk of shop" in card.card.text
    await crew.answer(card, "merge")
    await crew.issue(status="done")
    assert crew.repository.subjects("trunk")[0] == "Add alpha"


async def test_a_folder_of_a_monorepo_has_its_own_checks_and_guidance(crew):
    api = {"test_api.py": A_CASE, "AGENTS.md": "Read @rules.md", "rules.md": "Routes are plural."}
    crew.repository.commit({f"services/api/{name}": text for name, text in api.items()})
    await crew.source.change(check_given=False)
    folder = crew.repository.path / "services/api"
    await source_acts.adopt_folder(crew.owner, crew.settings.home, folder, None, setup=None, check=None)
    await crew.start()
    text = (await crew.to_card("alpha")).card.text
    assert "✅ 1 test passes" in text and "1 file outside services/api" in text
    for role in ("ceo", "builder", "reviewer"):
        instructions = crew.requests(role)[0].system
        assert "Routes are plural." in instructions and "its folder services/api" in instructions


async def test_an_error_of_git_or_python_comes_with_what_to_do(repository):
    (repository.path / ".git/index.lock").touch()
    with pytest.raises(Refusal) as failure:
        await Repository(repository.path).run("add", ".")
    assert explain(failure.value).endswith("remove the lock file that it left, and try again.")
    assert explain(OSError(28, "No space left on device", "/a")).endswith("Free some disk space, and try again.")
    assert explain(KeyError("a")).endswith("run `pocketcrew doctor`.")
