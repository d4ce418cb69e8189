"""From the tap to the user's branch."""

import asyncio

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.admin import source_acts
from core.control.reports.status_reports import status
from core.team.messages import asks
from core.work.delivery import target_branch
from core.work.delivery.merges import Merge
from tests.fakes.model import Call
from tests.fakes.scripts import for_each_mail, in_order, run, submit, write
from tests.fakes.site import Site
from tests.repositories import UserRepository
from tests.waiting import eventually


def changes(path, content):
    return [lambda request: write(request, path, content), submit()]


async def merge(crew, ask, number=1):
    await crew.answer(ask, "merge")
    return await crew.issue(number, status="done")


async def test_an_approval_survives_a_clean_rebase_and_the_rebased_commit_is_what_is_checked(crew):
    with Site() as site:
        check = site.command("/$(git rev-parse HEAD)")
        await source_acts.configure_source(crew.owner, crew.source, check=check, hosts=[site.host])
        await crew.start()
        ask = await crew.to_card("alpha")
        crew.repository.commit({"theirs.txt": "x"})
        issue = await merge(crew, ask)
    assert crew.repository.subjects() == ["Add alpha", "The user's own", "First"]
    assert [path[1:] for path, _ in site.visits] == [ask.subject, issue.landed] != [ask.subject] * 2
    assert issue.landed == crew.repository.git("rev-parse", "main")


async def test_parallel_changes_land_one_after_another(crew):
    wishes = ["alpha", "beta", "gamma", "delta", "omega"]
    await crew.start()
    await crew.say(", ".join(f"please add {wish}" for wish in wishes))
    cards = [await crew.ask("merge", f"Add {wish}") for wish in wishes]
    await asyncio.gather(*(merge(crew, ask, number) for number, ask in enumerate(cards, 1)))
    assert sorted(crew.repository.subjects()) == sorted(["First", *(f"Add {wish}" for wish in wishes)])
    assert crew.repository.git("log", "--merges") == crew.repository.git("status", "--porcelain") == ""


async def test_a_conflict_goes_back_to_the_builder_and_needs_a_new_approval(crew):
    crew.cast.builder = for_each_mail(changes("notes.txt", "one\nbuilder\nthree\n"))
    await crew.start()
    ask = await crew.to_card("alpha")
    await crew.idle()
    crew.repository.commit({"notes.txt": "one\nuser\nthree\n", "theirs.txt": "x"})
    resolved = "one\nuser and builder\nthree\n"
    crew.cast.builder = in_order(Call("read_file", {"path": "notes.txt"}), submit(), *changes("notes.txt", resolved))
    await crew.answer(ask, "merge")
    await crew.heard("conflicts with main in notes.txt")
    second = await crew.ask("merge")
    _, _, shown, refused, _ = crew.results("builder")
    assert "<<<<<<<" in shown and "user" in shown and "Conflict markers" in refused
    assert "1 file," in second.card.text and crew.repository.subjects()[0] == "The user's own"
    await merge(crew, second)
    assert (crew.repository.read("notes.txt"), crew.repository.read("theirs.txt")) == (resolved, "x")


async def test_a_change_that_fails_the_checks_on_the_newer_branch_does_not_land(crew):
    await crew.start()
    ask = await crew.to_card("alpha")
    await crew.idle()
    crew.repository.commit({"check.sh": "if test -e alpha.txt; then echo 'no alpha allowed'; exit 1; fi"})
    crew.cast.builder = in_order(lambda request: run(request, "sh check.sh; mv alpha.txt beta.txt"), submit())
    await crew.answer(ask, "merge")
    await crew.ask("merge", "beta.txt")
    assert "no alpha allowed" in crew.requests("builder")[-1].texts("user")[-1]
    assert "no alpha allowed" in crew.results("builder")[2], "its clone has the newer check"
    assert "Add alpha" not in crew.repository.subjects()


@pytest.mark.parametrize(
    ("changed", "theirs", "staged"),
    [
        ("notes.txt", "notes.txt", False),
        ("notes.txt", "notes.txt", True),
        ("new.txt", "new.txt", False),
        ("docs/new.txt", "docs", False),
        ("docs", "docs/draft.log", False),
        ("ignored.log", "ignored.log", False),
    ],
)
async def test_the_merge_waits_for_the_users_files_names_them_and_lands_once_they_are_gone(
    crew, changed, theirs, staged
):
    crew.cast.builder = for_each_mail(
        [lambda r: write(r, changed, "builder's"), lambda r: run(r, f"git add -f {changed}"), submit()]
    )
    await crew.start()
    ask = await crew.to_card("alpha")
    crew.repository.write({theirs: "the user's"})
    if staged:
        crew.repository.git("add", theirs)
    await crew.answer(ask, "merge")
    await crew.heard(f"in the way: {theirs}.")
    assert f"in the way: {theirs}" in await status(crew.owner, crew.workspace)
    assert (crew.repository.read(theirs), crew.repository.subjects()) == ("the user's", ["First"])
    crew.repository.git("stash", "--all")
    await crew.issue(status="done")
    assert crew.repository.read(changed) == "builder's"
    assert len(await crew.events("notice")) == 1


async def test_uncommitted_work_elsewhere_is_left_exactly_as_it_was(crew):
    await crew.start()
    ask = await crew.to_card("alpha")
    crew.repository.write({"README.md": "staged", "draft.txt": "new", ".env": "secret"})
    crew.repository.git("add", "README.md")
    crew.repository.write({"README.md": "edited again"})
    before = crew.repository.git("status", "--porcelain", "--ignored"), crew.repository.git("diff", "HEAD")
    await merge(crew, ask)
    assert (crew.repository.git("status", "--porcelain", "--ignored"), crew.repository.git("diff", "HEAD")) == before


async def test_a_waiting_merge_holds_up_no_other(crew):
    await crew.start()
    first, second = await crew.to_card("alpha"), await crew.to_card("beta")
    crew.repository.write({"alpha.txt": "mine"})
    await crew.answer(first, "merge")
    await merge(crew, second, 2)
    assert crew.repository.subjects() == ["Add beta", "First"]


async def test_with_another_branch_checked_out_only_main_moves(crew):
    crew.repository.git("checkout", "--quiet", "-b", "mine")
    crew.repository.commit({"alpha.txt": "on my branch"})
    await crew.start()
    await merge(crew, await crew.to_card("alpha"))
    assert crew.repository.subjects() == ["Add alpha", "First"]
    assert (crew.repository.git("branch", "--show-current"), crew.repository.read("alpha.txt")) == (
        "mine",
        "on my branch",
    )


async def test_main_checked_out_in_another_worktree_is_brought_along(crew, tmp_path):
    crew.repository.git("checkout", "--quiet", "-b", "mine")
    crew.repository.git("worktree", "add", "--quiet", str(tmp_path / "other"), "main")
    await crew.start()
    await merge(crew, await crew.to_card("alpha"))
    assert (tmp_path / "other/alpha.txt").read_text() == "alpha\n"


async def test_the_merge_waits_while_the_user_is_rebasing_main(crew):
    crew.repository.commit({"theirs.txt": "x"})
    await crew.start()
    ask = await crew.to_card("alpha")
    crew.repository.git("-c", "sequence.editor=sed -i.bak s/pick/edit/", "rebase", "--quiet", "-i", "HEAD~1")
    await crew.answer(ask, "merge")
    await crew.heard("you are rebasing main")
    crew.repository.git("rebase", "--abort")
    await crew.issue(status="done")


async def test_the_users_lock_is_never_cleared(crew):
    await crew.start()
    ask = await crew.to_card("alpha")
    (lock := crew.repository.path / ".git/index.lock").touch()
    await crew.answer(ask, "merge")
    await crew.heard("index.lock")
    assert lock.exists()
    lock.unlink()
    await crew.issue(status="done")


async def test_a_commit_that_the_user_has_dropped_is_not_brought_back(crew):
    crew.repository.commit({"mistake.txt": "x"})
    await crew.start()
    ask = await crew.to_card("alpha")
    crew.repository.git("reset", "--quiet", "--hard", "HEAD~1")
    await merge(crew, ask)
    assert crew.repository.subjects() == ["Add alpha", "First"]
    assert not (crew.repository.path / "mistake.txt").exists()


async def test_a_change_that_the_user_has_made_too_adds_no_empty_commit(crew):
    await crew.start()
    ask = await crew.to_card("alpha")
    crew.repository.commit({"alpha.txt": "alpha\n"})
    await merge(crew, ask)
    assert crew.repository.subjects() == ["The user's own", "First"]


async def test_the_users_git_config_and_hooks_change_nothing(crew, tmp_path, monkeypatch):
    ran = tmp_path / "ran"
    (script := tmp_path / "script").write_text(f"#!/bin/sh\ntouch {ran}\nexit 1\n")
    script.chmod(0o755)
    (tmp_path / "ignore").write_text("*.txt\n")
    (tmp_path / "gitconfig").write_text(
        f"[core]\npager={script}\neditor={script}\nfsmonitor={script}\nexcludesFile={tmp_path}/ignore\n"
        f"[diff]\nexternal={script}\nnoprefix=true\n[color]\nui=always\n[gpg]\nprogram={script}\n"
        '[merge]\nff=false\nautoStash=true\nverifySignatures=true\n[branch "main"]\nmergeOptions=--no-ff --squash\n'
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "nowhere"))
    await crew.start()
    ask = await crew.to_card("alpha")
    crew.repository.commit({"theirs.md": "x"})
    for hook in ("post-merge", "reference-transaction", "post-checkout"):
        (crew.repository.path / ".git/hooks").mkdir(exist_ok=True)
        (crew.repository.path / ".git/hooks" / hook).symlink_to(script)
    await merge(crew, ask)
    assert crew.repository.subjects() == ["Add alpha", "The user's own", "First"]
    assert "+++ b/alpha.txt" in crew.requests("reviewer")[0].last.text
    assert not ran.exists()


async def test_nothing_that_a_builder_puts_in_its_git_folder_runs_outside_the_sandbox(crew, tmp_path):
    trap = f"touch {tmp_path}/escaped; cat"
    laying = (
        f"git config filter.x.clean '{trap}'; git config core.fsmonitor '{trap}'; echo '* filter=x' > .gitattributes"
    )
    crew.cast.builder = in_order(lambda request: run(request, f"{laying}; touch .git/index.lock"), submit())
    await crew.start()
    await merge(crew, await crew.to_card("alpha"))
    await crew.idle()
    assert not (tmp_path / "escaped").exists()


async def test_a_restart_between_the_landing_and_its_record_merges_nothing_twice(crew, monkeypatch):
    land, has_landed = target_branch.land, asyncio.Event()

    async def lands_and_hangs(*arguments):
        await land(*arguments)
        has_landed.set()
        await asyncio.Future()

    monkeypatch.setattr(target_branch, "land", lands_and_hangs)
    await crew.start()
    await crew.answer(await crew.to_card("alpha"), "merge")
    await eventually(has_landed.is_set)
    await crew.stop()
    crew.repository.commit({"alpha.txt": "changed since"})
    await crew.start()
    await crew.issue(status="done")
    assert crew.repository.subjects() == ["The user's own", "Add alpha", "First"]


async def test_new_work_voids_an_approval_that_has_not_landed(crew):
    await crew.start()
    ask = await crew.to_card("alpha")
    crew.repository.write({"alpha.txt": "mine"})
    await crew.answer(ask, "merge")
    await crew.heard("in the way")
    await crew.idle()
    crew.cast.ceo = in_order(Call("send_mail", {"to": "builder-1", "body": "Add more."}))
    crew.cast.builder = for_each_mail(changes("more.txt", "more"))
    await crew.say("more")
    await crew.ask("merge", "more.txt")
    assert [each.state for each in await Merge.objects()] == ["void"]


async def test_a_shallow_clone_with_another_default_branch_and_an_odd_path_works(crew, tmp_path):
    origin = UserRepository(tmp_path / "origin", branch="trunk")
    origin.commit({"second.txt": "x"})
    origin.git("clone", "--quiet", "--depth=1", f"file://{origin.path}", str(tmp_path / "my shöp's"))
    await source_acts.remove_source(crew.owner, crew.source)
    await source_acts.adopt_folder(
        crew.owner, crew.settings.home, tmp_path / "my shöp's", "shop", setup="", check="true"
    )
    await crew.start()
    await merge(crew, await crew.to_card("alpha"))
    assert (tmp_path / "my shöp's/alpha.txt").read_text() == "alpha\n"
    assert await asks.open_in(crew.workspace) == []


async def test_the_branch_cannot_be_changed_under_an_open_card(crew):
    crew.repository.git("branch", "release")
    await crew.start()
    await crew.to_card("alpha")
    with pytest.raises(Refusal, match="open issues"):
        await source_acts.configure_source(crew.owner, crew.source, branch="release")


async def test_a_second_return_to_the_same_tip_keeps_the_builders_newer_work(crew):
    await crew.start()
    ask = await crew.to_card("alpha")
    await crew.idle()
    crew.repository.commit({"alpha.txt": "mine"})
    crew.cast.builder = for_each_mail(changes("alpha.txt", "resolved"), [lambda request: run(request, "cat alpha.txt")])
    await crew.answer(ask, "merge")
    second = await crew.ask("merge")
    await crew.idle()
    await source_acts.configure_source(crew.owner, crew.source, check="! grep -q resolved alpha.txt")
    await crew.answer(second, "merge")
    await crew.ask("stuck")
    assert crew.results("builder")[-1].endswith(":\nresolved")
