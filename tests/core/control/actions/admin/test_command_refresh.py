"""Detected commands follow the project while `up` runs."""

from core.control.actions.admin import command_refresh
from core.team.workspace.sources import Source

MAKEFILE = "test:\n\ttest -f README.md\n"


async def undecided(crew, check=""):
    await crew.source.change(check=check, check_given=False, setup_given=False)


async def test_a_project_that_gains_tests_has_its_next_change_checked(crew):
    await undecided(crew)
    await crew.start()
    first = await crew.to_card("alpha")
    crew.repository.commit({"Makefile": MAKEFILE})
    second = await crew.to_card("beta")
    assert "make test" not in first.card.text and "make test" in second.card.text


async def test_another_branch_an_edit_and_a_lost_check_change_nothing(crew):
    async def is_changed():
        return await command_refresh.refresh(await Source.get(crew.source.id))

    await undecided(crew, "make check")
    assert not await is_changed()
    crew.repository.git("switch", "-c", "trial")
    crew.repository.commit({"Makefile": MAKEFILE})
    assert not await is_changed()
    crew.repository.git("switch", "main")
    crew.repository.git("merge", "trial")
    (crew.repository.path / "Makefile").write_text(f"{MAKEFILE}lint:\n\ttrue\n")
    assert not await is_changed()
    crew.repository.git("restore", "Makefile")
    assert await is_changed() and not await is_changed()
    assert (await Source.get(crew.source.id)).check == "make test"
