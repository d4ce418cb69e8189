"""Tools as a model meets them."""

import pytest

from core.control.actions.admin import source_acts
from core.work.repositories import folders
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, submit
from tests.repositories import UserRepository
from tests.waiting import eventually


def call(tool, **arguments):
    return Call(tool, arguments)


@pytest.fixture
def results_of(crew):
    """What the calls give when that role makes them."""

    async def results_of(role, *calls):
        setattr(crew.cast, role, in_order(list(calls)))
        if role == "scout":
            crew.cast.ceo = in_order(call("spawn_agent", role="scout", task="Look."))
        await crew.start()
        await crew.say("please add alpha")
        return await eventually(lambda: len(crew.requests(role)) > 1 and crew.requests(role)[1].texts("result"))

    return results_of


@pytest.mark.parametrize("role", ["ceo", "scout"])
async def test_the_uncommitted_diff_can_be_read_and_ignored_files_cannot(crew, results_of, role, tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text(f"[core]\nexcludesFile={tmp_path}/ignore\n")
    (tmp_path / "ignore").write_text("private.txt\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    (crew.repository.path / "link").symlink_to(crew.repository.path / ".env")
    crew.repository.commit({"x": ""})
    crew.repository.git("add", "link")
    crew.repository.git("commit", "-m", "Link")
    crew.repository.write({"notes.txt": "edited", "draft.txt": "a draft", ".env": "SECRET", "private.txt": "SECRET"})
    (crew.repository.path / "README.md").touch()
    index = (crew.repository.path / ".git/index").stat()
    status, diff, draft, log, *peeks = await results_of(
        role,
        call("git_status"),
        call("git_diff"),
        call("git_diff", path="draft.txt"),
        call("git_log"),
        *(call("git_diff", path=path) for path in (".env", "private.txt")),
        *(call("read_file", path=path) for path in (".env", "link", f"{crew.repository.path}/.env")),
        call("search_files", pattern="SECRET"),
        call("search_files", pattern="SECRET", path=str(crew.repository.path)),
    )
    assert " M notes.txt" in status and "?? draft.txt" in status and "private" not in status
    assert "+edited" in diff and "draft.txt" in diff and "+a draft" in draft and "Ann Example: First" in log
    assert "SECRET" not in "".join([status, diff, *peeks])
    assert (crew.repository.path / ".git/index").stat().st_ino == index.st_ino, "the index was not rewritten"


async def test_every_source_of_the_workspace_can_be_read_and_no_other(crew, results_of, tmp_path):
    home = crew.settings.home
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/plan.md").write_text("the plan")
    await source_acts.adopt_folder(crew.owner, home, tmp_path / "docs", "shop", setup=None, check=None)
    api = UserRepository(tmp_path / "docs/a/b/api", {"api.py": "the api", ".gitignore": ".env"})
    api.write({".env": "SECRET"})
    await source_acts.adopt_folder(crew.owner, home, api.path, "shop", setup="", check="")
    other = UserRepository(tmp_path / "other", {"x.txt": "SECRET"})
    foreign = await source_acts.adopt_folder(crew.owner, home, other.path, None, setup="", check="")
    crew.cast.ceo = in_order(
        call("create_issue", title="Add alpha", description=""),
        call("create_issue", title="Add alpha", description="", source="Shop"),
        call("spawn_agent", role="builder", task="Build it.", issue=1),
    )
    plan, code, found, changed, *peeks = await results_of(
        "builder",
        call("read_file", path="docs/plan.md"),
        call("read_file", path="api/api.py"),
        call("search_files", pattern=r"pl\w+", path="docs"),
        call("write_file", path=str(tmp_path / "docs/plan.md"), content=""),
        call("read_file", path=str(api.path / ".env")),
        call("read_file", path=str(folders.reading_copy(home, foreign) / "x.txt")),
        call("run_command", command=f"cat {api.path}/.env {folders.reading_copy(home, foreign)}/x.txt"),
        call("git_log", source="other"),
    )
    assert "name one of shop, api" in crew.results("ceo")[0]
    assert (plan, code, found) == ("the plan", "the api", "docs/plan.md:1:the plan") and "outside" in changed
    assert "SECRET" not in "".join(peeks) and "no source called other" in peeks[-1]


async def test_file_tools_stay_in_the_clone_with_links_resolved(crew, results_of, tmp_path):
    (tmp_path / "outside.txt").write_text("SECRET")
    _, *refused = await results_of(
        "builder",
        call("run_command", command=f"ln -s {tmp_path}/outside.txt out; ln -s {tmp_path} dir; mkfifo pipe"),
        call("read_file", path="out"),
        call("read_file", path="../../../../../outside.txt"),
        call("read_file", path="pipe"),
        call("read_file", path="a\0b"),
        call("write_file", path="out", content="x"),
        call("write_file", path="dir/new.txt", content="x"),
        call("write_file", path="pipe", content="x"),
        call("write_file", path=".git/config", content="x"),
        call("write_file", path="README.md/x", content="x"),
        call("edit_file", path="out", old="SECRET", new="x"),
    )
    assert all(result.startswith("Error: ") for result in refused)
    assert (tmp_path / "outside.txt").read_text() == "SECRET" and not (tmp_path / "new.txt").exists()


async def test_an_edit_needs_one_exact_match_and_keeps_every_other_byte(crew, results_of):
    crew.repository.commit({"dos.txt": b"\xef\xbb\xbfcaf\xe9\r\none\r\ntwo\r\naaa"})
    missing, twice, _, diff, _ = await results_of(
        "builder",
        call("edit_file", path="dos.txt", old="three", new="x"),
        call("edit_file", path="dos.txt", old="aa", new="x"),
        call("edit_file", path="dos.txt", old="one\ntwo", new="1\n2"),
        call("git_diff"),
        submit(),
    )
    assert "is not in dos.txt" in missing and "more than once" in twice and "-one" in diff
    await crew.answer(await crew.ask("merge"), "merge")
    await crew.issue(status="done")
    assert (crew.repository.path / "dos.txt").read_bytes() == b"\xef\xbb\xbfcaf\xe9\r\n1\r\n2\r\naaa"


async def test_long_output_comes_in_pages_or_clipped(crew, results_of):
    crew.repository.commit({"long.txt": "".join(f"line {n}\n" for n in range(1, 5001)), "sub/x.bin": b"\0"})
    first, rest, listing, binary, matches, flood = await results_of(
        "builder",
        call("read_file", path="long.txt"),
        call("read_file", path="long.txt", start_line=4999),
        call("read_file", path="."),
        call("read_file", path="sub/x.bin"),
        call("search_files", pattern="line"),
        call("run_command", command="head -c 5000000 /dev/zero | tr '\\0' x; echo end; exit 3"),
    )
    shown = len(first.splitlines()) - 2
    assert first.endswith(f"Read on with start_line={shown + 1}.]") and f"line {shown}\n" in first
    assert rest == "line 4999\nline 5000\n" and "sub/" in listing and "not a text file" in binary
    assert len(matches.splitlines()) == 201 and "There are more" in matches
    assert "exited with code 3" in flood and flood.endswith("xend") and len(flood) < 20_000


async def test_commands_that_would_hang_do_not(results_of):
    background, rebase = await results_of(
        "builder",
        call("run_command", command="sleep 600 & echo ok"),
        call(
            "run_command",
            command="echo x > a; git add a; git commit -qm a; git rebase -i main; git log; read x; echo end",
        ),
    )
    assert background.endswith("ok") and rebase.endswith("end")


async def test_a_bad_call_is_explained_to_the_model(results_of):
    results = await results_of(
        "ceo",
        call("write_file", path="a", content="b"),
        Call("create_issue", "{not json"),
        call("create_issue", title="No description"),
        call("create_issue", title="x" * 300, description=""),
        call("spawn_agent", role="builder", task="No issue."),
        call("spawn_agent", role="builder", task="Which?", issue=10**30),
        call("spawn_agent", role="reviewer", task="Review."),
        call("send_mail", to="nobody", body="Hello"),
        call("send_mail", to="ceo", body="Hello"),
        call("ask_human", question="Which?", options=list("abcdefghi")),
    )
    causes = ["no tool called write_file", "Invalid JSON", "description: Field required", "1 to 200 characters"]
    causes += [
        "call create_issue",
        "no issue #1000",
        "builder or scout",
        "Nobody called",
        "not to yourself",
        "at most 8",
    ]
    assert [cause for cause, result in zip(causes, results, strict=True) if cause not in result] == []


async def test_a_manager_that_repeats_itself_makes_no_twin(results_of):
    filing, spawning = (
        call("create_issue", title="Add alpha", description="please add alpha"),
        call("spawn_agent", role="builder", task="Go.", issue=1),
    )
    *_, filed_again, spawned_again = await results_of("ceo", filing, spawning, filing, spawning)
    assert "#1 Add alpha, which is already open" in filed_again and "already has builder-1" in spawned_again


async def test_the_reviewer_reads_the_submitted_commit(results_of):
    text, files, diff = await results_of(
        "reviewer", call("read_file", path="alpha.txt"), call("git_status"), call("git_diff")
    )
    assert (text, files) == ("alpha\n", "alpha.txt +1 -0") and "+alpha" in diff


async def test_a_lock_that_a_killed_git_left_in_the_clone_is_gone_by_the_next_turn(crew):
    staging = call("run_command", command="touch a.txt; git add a.txt")
    crew.cast.builder = in_order(call("run_command", command="touch .git/index.lock"), "Stopped.", staging, submit())
    await crew.start()
    await crew.to_card("alpha")
    assert "exited with code 0" in crew.results("builder")[1]
