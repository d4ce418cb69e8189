"""Blocks as models write them."""

import pytest

from core.base.system.refusal import Refusal
from tests.core.base.edits.block_text import applied, block, edited

FILES = {"src/a.py": "x = 1\ny = 2\n", "b.py": "x = 1\nz = 3\n", "Makefile": "x = 1\n", "my notes.md": "x = 1\n"}
BARE = block("x = 1\n", "x = 9\n", "")


@pytest.mark.parametrize(
    "lead",
    [
        *("src/a.py", "`src/a.py`", "**src/a.py**", "**`src/a.py`**:", "### src/a.py", "# File: src/a.py"),
        *("**File:** `src/a.py`", "1. src/a.py", "// src/a.py", "--- src/a.py ---", "src/a.py (modified)"),
        *("src/a.py\n```python", "```python\nsrc/a.py", "```python src/a.py", "```py:src/a.py", "```src/a.py"),
        *('```python title="src/a.py"', "[src/a.py](src/a.py)", "<file>src/a.py</file>", "Now change `src/a.py`:"),
        *("Unlike b.py, this needs work.\n\nsrc/a.py\n\n", "src/a.py\nWe set the value.\n```", "\ufeffsrc/a.py"),
    ],
)
def test_the_path_may_be_decorated(lead):
    closing = "```\n" * ("```" in lead)
    assert applied(f"{lead}\n{BARE}{closing}That is all.", FILES) == {"src/a.py": "x = 9\ny = 2\n"}


@pytest.mark.parametrize(
    "path", ["Makefile", "my notes.md", "Dockerfile", "docs/new page.md", ".gitignore", "__init__.py"]
)
def test_a_path_may_have_no_ending_or_have_spaces(path):
    text = block("x = 1\n" * (path in FILES), "x = 9\n", path)
    assert applied(f"Here:\n{text}", FILES) == {path: "x = 9\n"}


def test_a_path_given_once_holds_until_another_file_is_named():
    second, third = block("y = 2\n", "y = 8\n", ""), block("z = 3\n", "", "")
    text = f"src/a.py\n{BARE}\nThen, as os.path needs:\n{second}And in b.py as well:\n{third}"
    assert applied(text, FILES) == {"src/a.py": "x = 9\ny = 8\n", "b.py": "x = 1\n"}


@pytest.mark.parametrize("lead", ["", "Do it:", "src/a.py\nJust as in b.py:", "b.py\nNo, in missing.py:"])
def test_a_block_whose_file_is_in_doubt_is_refused(lead):
    with pytest.raises(Refusal, match="which file"):
        applied(f"{lead}\n{BARE}", FILES)


def test_blocks_may_be_indented_in_a_list_and_have_windows_line_ends():
    text = "1. Change it:\r\n" + "".join(
        f"   {line}\r\n" for line in block("x = 1\n", "if x:\n  y\n", "b.py").splitlines()
    )
    assert applied(text, FILES) == {"b.py": "if x:\n  y\nz = 3\n"}


def test_wherever_a_later_block_is_cut_off_nothing_is_applied():
    first, second = f"b.py\n```\n{BARE}```\n\nsrc/a.py\n", f"```\n{BARE}"
    for length in range(3, len(second) - 1):
        with pytest.raises(Refusal, match="cut off"):
            applied(first + second[:length], FILES)


@pytest.mark.parametrize(
    "text",
    [
        "Nothing to do.",
        f"b.py\n<<<<<<< SEARCH\nz = 3\n=======\nz = 4\nb.py\n{BARE}",
        f"b.py\n{BARE}z = 3\n=======\nz = 4\n>>>>>>> REPLACE\n",
        "b.py\n<<<<<<< SEARCH\nz = 3\n>>>>>>> REPLACE\n",
        block("z = 3\n", "z = 4\n=======\n", "b.py"),
        block("z = 3\n", "# ... rest of the code unchanged\n", "b.py"),
        block("", "z = 4\n", "b.py"),
        block("z = 3\n", "z = 4\n", "c.py"),
    ],
)
def test_malformed_blocks_are_refused(text):
    with pytest.raises(Refusal):
        applied(text, FILES)


PAGE = "Title\n=======\n\ntext\n"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Title\n=======\n\ntext\n", "Title\n=======\n\nmore\n", "Title\n=======\n\nmore\n"),
        ("Title\n=======\n", "Other\n=======\n", "Other\n=======\n\ntext\n"),
        ("Title\n=======\n\n", "", "text\n"),
        ("text\n", "text\n\nUsage\n=======\nrun\n", PAGE + "\nUsage\n=======\nrun\n"),
    ],
)
def test_the_file_tells_an_underline_from_the_divider(old, new, expected):
    assert edited(PAGE, old, new, "a.md") == expected


@pytest.mark.parametrize("page", [PAGE, "Title\n=====\nstale\n", "Title\nstale\n"])
def test_a_stale_search_is_not_cut_at_its_underline(page):
    with pytest.raises(Refusal):
        edited(page, "Title\n=======\nstale\n", "Title\n=======\nfresh\n", "a.md")


def test_markers_in_the_content_are_content():
    conflict = "a\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n"
    assert edited(conflict + "b\n", conflict, "a\nboth\n") == "a\nboth\nb\n"
    example = "```\n" + block("old\n", "new\n") + "```\n"
    assert applied(block("", example, "guide.md"), {}) == {"guide.md": example}
    assert edited(example, example, example.replace("new", "newer"), "guide.md") == example.replace("new", "newer")
