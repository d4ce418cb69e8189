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

    async def results_of(role, *calls, then=()):
        setattr(crew.cast, role, in_order(list(calls), *then))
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
    assert (plan, code, found) == ("1\tthe plan", "1\tthe api", "docs/plan.md:1:the plan") and "outside" in changed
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
    missing, twice, _, diff = await results_of(
        "builder",
        call("edit_file", path="dos.txt", old="three", new="x"),
        call("edit_file", path="dos.txt", old="aa", new="x"),
        call("edit_file", path="dos.txt", old="one\ntwo", new="1\n2"),
        call("git_diff"),
        then=[submit()],
    )
    assert "is not in dos.txt" in missing and "more than once" in twice and "-one" in diff
    await crew.answer(await crew.ask("merge"), "merge")
    await crew.issue(status="done")
    assert (crew.repository.path / "dos.txt").read_bytes() == b"\xef\xbb\xbfcaf\xe9\r\n1\r\n2\r\naaa"


@pytest.mark.parametrize("role", ["ceo", "scout", "builder"])
async def test_only_the_lines_and_files_that_were_asked_for_come(crew, results_of, role):
    files = {"src/a-1-b.ts": "one\n\ftwo\nhit\nfour\nfive\nsix\nhit", "src/deep/c.tsx": "hit\n", "d.py": "hit\n"}
    crew.repository.commit(files | {"src/old.ts": "café crème\r\nhit\r\n".encode("cp1252"), "src/empty.ts": ""})
    part, filled_in, past, backwards, around, braces, excluded, listed, broken, unknown = await results_of(
        role,
        call("read_file", path="src/a-1-b.ts", start_line=2, end_line=3),
        call("read_file", path="d.py", start_line=0, end_line=0),
        call("read_file", path="d.py", start_line=9),
        call("read_file", path="d.py", start_line=100, end_line=60),
        call("search_files", pattern="hit", path="src", glob="src/*.ts", context=1),
        call("search_files", pattern="hit", glob="*.{tsx,py}"),
        call("search_files", pattern="hit", glob="!src"),
        call("search_files", path="src", glob="*.ts"),
        call("search_files", pattern="(", glob=""),
        call("read_file", path="d.py", offset=1, limit=5),
    )
    assert part == "2\t\ftwo\n3\thit\n\n[Lines 2-3 of 7.]" and filled_in == "1\thit\n"
    assert "only 1 line" in past and "cannot be below start_line" in backwards
    assert around.split("\n") == [
        *("src/a-1-b.ts-2-\ftwo", "src/a-1-b.ts:3:hit", "src/a-1-b.ts-4-four", "--"),
        *("src/a-1-b.ts-6-six", "src/a-1-b.ts:7:hit", "--", "src/old.ts-1-café crème", "src/old.ts:2:hit"),
    ]
    assert (braces, excluded) == ("d.py:1:hit\nsrc/deep/c.tsx:1:hit", "d.py:1:hit")
    assert listed.split() == ["src/a-1-b.ts", "src/empty.ts", "src/old.ts"]
    assert broken.startswith("Error: That cannot be searched for")
    assert "there is no argument offset, limit: it takes path, start_line, end_line" in unknown


async def test_an_unknown_argument_is_refused_inside_a_list_too(office):
    said = await office.use("ceo", "ask_human", question="One?", more=[{"question": "Two?", "choices": ["a"]}])
    assert "no argument more.0.choices: it takes question, options, multiple" in said


async def test_a_repeated_match_is_named_or_all_replaced_and_pasted_line_numbers_never_reach_a_file(crew, results_of):
    crew.repository.commit({"a.py": "x = 1\n\ny = x\nz = x\n", "table.tsv": "1\tann\n2\tbob\n"})
    twice, everywhere, pasted, in_new, whole, table, added, *texts = await results_of(
        "builder",
        call("edit_file", path="a.py", old="x", new="w"),
        call("edit_file", path="a.py", old="x", new="w", replace_all=True),
        call("edit_file", path="a.py", old="1\tw = 1\n2\n3\ty = w", new="1\tw = 2\n2\n3\ty = w\nv = 0"),
        call("edit_file", path="a.py", old="z = w", new="5\tz = w\n6\tu = 0"),
        call("write_file", path="a.py", content="1\tw = 2\n2\tq = 0\n"),
        call("edit_file", path="table.tsv", old="3\tbob", new="3\tcy"),
        call("edit_file", path="table.tsv", old="2\tbob", new="2\tbob\n3\tann"),
        *(call("read_file", path=path) for path in ("a.py", "table.tsv")),
    )
    assert "at lines 1, 3, 4" in twice and "replace_all" in twice and "3 places" in everywhere
    assert pasted.startswith("Edited") and added.startswith("Edited") and table.startswith("Error: ")
    assert all(each.startswith("Error: ") and "line numbers" in each for each in (in_new, whole))
    assert texts == ["1\tw = 2\n2\t\n3\ty = w\n4\tv = 0\n5\tz = w\n", "1\t1\tann\n2\t2\tbob\n3\t3\tann\n"]


async def test_a_hired_builder_with_no_issue_can_write_nowhere(office):
    await office.hire("Backend")
    async with office.turn("backend") as turn:
        assert turn.context.views.writable == () and turn.context.views.cwd in turn.context.views.readable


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
    assert rest == "4999\tline 4999\n5000\tline 5000\n" and "sub/" in listing and "not a text file" in binary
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
    assert (text, files) == ("1\talpha\n", "alpha.txt +1 -0") and "+alpha" in diff


async def test_a_lock_that_a_killed_git_left_in_the_clone_is_gone_by_the_next_turn(crew):
    staging = call("run_command", command="touch a.txt; git add a.txt")
    crew.cast.builder = in_order(call("run_command", command="touch .git/index.lock"), "Stopped.", staging, submit())
    await crew.start()
    await crew.to_card("alpha")
    assert "exited with code 0" in crew.results("builder")[1]
