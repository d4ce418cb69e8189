"""A large repository's checkout is passed on, and nothing of what ran in it is."""

import pytest

from core.base.sandbox.machine import start_machine
from core.control.actions.messages import person_messages
from core.work.checkouts import checkouts, spare_trees
from core.work.repositories import folders, mirrors
from tests.fakes.scripts import in_order, run
from tests.waiting import eventually

FILES = {"src/a.txt": "a\n", "src/in/b.txt": "b\n", "docs/a.txt": "docs\n", "still/c.txt": "c\n", "gone.txt": "old\n"}
LISTING = "find . -path ./.git -prune -o -printf '%p %y %m %n %l\\n' | sort; git grep --no-index . ; git status -s"
TRICKS = [
    "touch -r src/a.txt /tmp/then; echo X > src/a.txt; touch -r /tmp/then src/a.txt; git commit -qam hidden",
    "touch a.log .env; mkdir -p empty src/.git; mkfifo src/pipe; echo '* text eol=crlf' > src/.gitattributes",
    "mv src swapped; mv docs src; mv swapped docs; ln notes.txt linked",
    "chmod 700 src/in; chmod +x check.sh; rm -r docs notes.txt; ln -s src docs; mkdir notes.txt",
    "git config core.fsmonitor 'touch ran'; git update-index --skip-worktree notes.txt; echo X > notes.txt",
]


@pytest.fixture
def large(crew, monkeypatch):
    monkeypatch.setattr(spare_trees, "LARGE", 1)
    if not spare_trees.keeps_true_times(crew.repository.path):
        pytest.skip("Checkouts are not passed on in this file system.")
    crew.repository.commit(FILES)
    return crew


async def test_whatever_a_check_did_the_next_gets_what_a_new_checkout_has(large, monkeypatch):
    machine, source, home = await start_machine(large.settings), large.source, large.settings.home
    first = await mirrors.sync(home, source)
    large.repository.git("rm", "--quiet", "gone.txt")
    large.repository.commit({"new.txt": "new\n", "src/in/b.txt": "changed\n"})
    second = await mirrors.sync(home, source)

    async def output(commit, script):
        folder = folders.checkout_in(home / "issues/1", source, "check")
        async with checkouts.ready(machine, source, [source], commit, folder) as (checkout, _):
            top = folder.stat().st_ino
            outcome = await machine.runner.run(checkout.command(script))
        assert outcome.ok, outcome.output
        return outcome.output, top

    expected, top = await output(second, LISTING)
    made = []
    monkeypatch.setattr(mirrors, "check_out", lambda *arguments: made.append(arguments))
    for trick in TRICKS:
        await output(first, trick)
        assert await output(second, LISTING) == (expected, top), trick
    assert not made


async def test_a_waiting_card_has_only_its_builders_clone_and_its_reviewer_can_still_be_asked(large):
    await large.start()
    await large.to_card("alpha")
    await large.idle()
    home = large.settings.home
    assert [file.parts[-3] for file in home.glob("[is][sp]*/*/*/*/notes.txt")] == ["builder"]
    large.cast.reviewer = in_order(lambda request: run(request, "cat alpha.txt"))
    await person_messages.say(large.owner, large.home, "What is in the file?", to="reviewer-1")
    await eventually(lambda: "code 0:\nalpha" in "".join(large.results("reviewer")), "the reviewer to read it")
