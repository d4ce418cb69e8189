"""A file keeps its encoding, BOM and line ends, and work that git ignores is not lost, on every engine."""

import json
import re

import pytest

from core.base.edits import documents
from core.base.store.database import fetch_value
from core.work.issues import record
from tests.engines import put_on
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, run, submit, write

on_three = pytest.mark.parametrize("engine", ["builtin", "claude", "codex"])
TWENTY_ONE = "".join(f"line {n}\n" for n in range(21))
CAFE = "title=Café crème\r\nsize=1\r\n"


@pytest.fixture
def engine():
    return "builtin"


@pytest.fixture
def built(crew, engine, monkeypatch):
    """Everything that the builder's model was shown, once its replies have led to a merge."""

    async def built(*replies):
        await put_on(crew, engine, "builder", monkeypatch=monkeypatch)
        crew.cast.builder = in_order(*replies)
        await crew.start()
        await crew.answer(await crew.to_card("alpha"), "merge")
        await crew.issue(status="done")
        return json.dumps(crew.requests("builder")[-1].body, ensure_ascii=False)

    return built


def own(request, path):
    return re.search(r": (\S+) \(your working folder\)", request.system)[1] + f"/{path}"


def reads(path):
    return lambda r: (
        Call("Read", {"file_path": own(r, path)}) if "Read" in r.tools else Call("read_file", {"path": path})
    )


def writes(path, content):
    return lambda request: write(request, path, content)


def runs(command):
    return lambda request: run(request, command)


def searches(pattern):
    return lambda request: Call("Grep" if "Grep" in request.tools else "search_files", {"pattern": pattern})


def edit(path, old, new):
    return Call("edit_file", {"path": path, "old": old, "new": new})


def edits_its_own_way(path, old, new):
    def reply(request):
        arguments = {"file_path": own(request, path), "old_string": old, "new_string": new}
        return Call("Edit", arguments) if "Edit" in request.tools else edit(path, old, new)

    return reply


def including(*paths):
    return Call("submit_work", {"summary": "Adds it.", "include": list(paths)})


def merged(crew, name):
    return (crew.repository.path / name).read_bytes()


@on_three
async def test_a_file_is_read_searched_and_written_in_its_own_encoding(crew, built):
    crew.repository.commit({"a.ini": CAFE.encode("cp1252"), "b.ini": CAFE.encode("cp1252")})
    crew.repository.commit(
        {"wide.txt": "\ufeffun thé glacé\r\n".encode("utf-16-be"), "old.py": "# coding: latin-1\na\n"}
    )
    shown = await built(
        reads("a.ini"),
        searches("cr.me$|thé"),
        edit("a.ini", "crème\n", "crème\nshout=Crié\n"),
        edit("a.ini", "size=1", "size=✓"),
        writes("b.ini", "title=Café crème\nsize=2 €\n"),
        writes("b.ini", "日本\n"),
        writes("wide.txt", "un thé glacé\ndeux\n"),
        edits_its_own_way("old.py", "\na\n", "\né\n"),
        Call("call_tool", {"name": "git_diff"}),
        submit(),
    )
    read, *_ = crew.results("builder")
    assert "title=Café crème" in read and "\ufffd" not in read and "not valid UTF-8" not in read
    assert "a.ini:1:title=Café crème" in shown and "wide.txt:1:un thé glacé" in shown and "+shout=Crié" in shown
    assert "Windows-1252, which has no '✓'" in shown and "Windows-1252, which has no '日'" in shown
    assert merged(crew, "a.ini") == "title=Café crème\r\nshout=Crié\r\nsize=1\r\n".encode("cp1252")
    assert merged(crew, "b.ini") == "title=Café crème\r\nsize=2 €\r\n".encode("cp1252")
    assert merged(crew, "wide.txt") == "\ufeffun thé glacé\r\ndeux\r\n".encode("utf-16-be")
    assert merged(crew, "old.py") == b"# coding: latin-1\n\xe9\n"
    assert "+shout=Crié" in crew.requests("reviewer")[0].last.text


@on_three
async def test_line_ends_and_a_bom_stay(crew, built):
    dos = TWENTY_ONE.replace("\n", "\r\n")
    crew.repository.commit({"dos.txt": dos, "edited.txt": dos, "bom.txt": "\ufeffé\n", "mac.txt": "a\rb\r"})
    await built(
        writes("dos.txt", TWENTY_ONE + "more\n"),
        writes("bom.txt", "é\nmore\n"),
        edits_its_own_way("edited.txt", "line 20", "line 20\nmore"),
        edits_its_own_way("mac.txt", "b", "b\nmore"),
        submit(),
    )
    assert merged(crew, "dos.txt") == merged(crew, "edited.txt") == f"{dos}more\r\n".encode()
    assert (merged(crew, "bom.txt"), merged(crew, "mac.txt")) == ("\ufeffé\nmore\n".encode(), b"a\rb\rmore\r")


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        ("a\r\nb\nc\r\n", "a\nb\nnew\nc\n", "a\r\nb\nnew\nc\r\n"),
        ("a\r\n", "a\r\nb\nc", "a\r\nb\r\nc"),
        ("a\n", "a\r\nb\r\n", "a\nb\n"),
        ("\ufeffa\r\n", "\ufeffb\n", "\ufeffb\r\n"),
        ("\ufeffa", "b\r\n", "\ufeffb\r\n"),
        ("a\r\n", "", ""),
        ("", "\ufeffa\r\n", "\ufeffa\r\n"),
        ("\0\1\2", "é\n", "é\n"),
    ],
)
def test_writing_a_whole_file_changes_only_the_lines_that_differ(before, content, after):
    assert documents.overwritten(before.encode(), content) == after.encode()


async def test_a_builder_is_told_when_keeping_the_line_ends_leaves_nothing_of_its_write(crew, built):
    crew.repository.commit({"dos.txt": "a\r\n"})
    await built(writes("dos.txt", "a\n"), edit("dos.txt", "a\r\n", "a\n"), writes("x.txt", "x"), submit())
    assert all("only a command converts one" in result for result in crew.results("builder")[:2])


@on_three
async def test_work_that_git_ignores_is_told_of_and_can_be_included(crew, built):
    crew.repository.commit({".gitignore": "lib/\n"})
    shown = await built(
        writes("web/app.js", "import './lib/shout.js'\n"),
        writes("web/lib/shout.js", "export {}\n"),
        runs("cd web/lib && echo 1 > 'more [1].js'"),
        submit(),
        including("web/lib"),
    )
    assert "Git ignores web/lib/shout.js, so it will be left out" in shown and "ignores web/app.js" not in shown
    refused = crew.results("builder")[-1]
    accepted = await fetch_value("SELECT result FROM call WHERE tool = 'submit_work' ORDER BY id DESC")
    assert "Nothing was submitted" in refused and "web/lib/more [1].js, web/lib/shout.js" in refused
    assert "Submitted as" in accepted and "ignores" not in accepted
    assert (merged(crew, "web/lib/shout.js"), merged(crew, "web/lib/more [1].js")) == (b"export {}\n", b"1\n")


async def test_a_folder_that_only_tools_fill_is_not_included_without_a_word(crew, built):
    fixture = "tests/node_modules/p/index.js"
    await built(writes("a.js", "1"), writes(fixture, "1"), including("tests/node_modules/p"), including(fixture))
    assert "name each file" in crew.results("builder")[-1] and merged(crew, fixture) == b"1"


async def test_a_change_that_is_wholly_ignored_is_not_taken_for_no_change(crew, built):
    await built(writes("tests/sample.log", "x"), submit(), including("tests/sample.log"))
    assert merged(crew, "tests/sample.log") == b"x"


async def test_what_a_build_or_the_set_up_made_stops_nobody(crew, built):
    crew.repository.commit(
        {".gitignore": "dist/\nmade/\n", "build.sh": "mkdir dist __pycache__; touch dist/a.js __pycache__/a"}
    )
    await crew.source.change(setup="mkdir -p made; touch made/x")
    await built(writes("src/a.js", "1"), runs("sh build.sh; cat made/x"), submit())
    assert re.fullmatch(r"Submitted as .* Git ignores dist/a\.js: .*", crew.results("builder")[-1])
    assert crew.repository.git("show", "--name-only", "--format=") == "src/a.js"


async def test_a_file_that_is_left_out_on_purpose_is_on_record_and_a_copy_is_never_included(crew, built):
    crew.repository.commit({".worktreeinclude": ".env\n"})
    crew.repository.write({".env": "SECRET"})
    await built(
        *(writes("a.txt", "1"), writes("try.log", "1"), writes(".env", "SECRET2")),
        *(including(".env"), including("nothing.js"), including(".", "", "a.txt"), submit()),
    )
    *_, warned, copy, missing, stopped, _ = crew.results("builder")
    assert "never part of your change" in warned and "never committed" in copy and "no nothing.js" in missing
    assert "would be lost: try.log." in stopped and crew.repository.git("show", "--name-only", "--format=") == "a.txt"
    assert "git ignores them: try.log" in await record.as_text(await crew.issue())
