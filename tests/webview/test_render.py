from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.parsers import files_of_patch
from tests.repositories import UserRepository
from webview.render import colours, diffs, markdown

seeded = settings(derandomize=True, max_examples=150, deadline=None)
PIECES = [
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "[a](javascript:alert(1))", "[a](//evil.example)"),
    *(
        "![x](https://evil.example/a.png)",
        "<javascript:alert(1)>",
        '[a](https://e.example/"onclick="x)',
        "[a](data:text/html,x)",
    ),
    *('[["><script>|<b>]]', '# "><i>', '```"><b>\n<b>\n```', "https://e.example/'\"><b>", "| a |\n|:-:|\n| <b> |"),
    *("[", "]", "](", ")", "*", "`", "\n", "\n\n", " ", "#12", "[[A]]", "&lt;", "\\", "[x]: javascript:1\n", "[x]"),
]
TAGS = {
    *[
        "p",
        "a",
        "br",
        "em",
        "strong",
        "s",
        "code",
        "pre",
        "span",
        "ul",
        "ol",
        "li",
        "blockquote",
        "hr",
        "div",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
    ]
}


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_no_markdown_gives_a_script_a_picture_a_style_or_a_strange_link(text):
    for tag, attributes in elements(markdown.render(text, "/w/1")):
        assert tag in TAGS and attributes.keys() <= {"href", "rel", "class", "id", "tabindex", "start"}
        assert attributes.get("href", "#").startswith(("https://", "/w/1/", "#"))


def test_wikilinks_issues_and_addresses_are_links_outside_code():
    text = "[[Q&A#Day one|ask]] [[Gone]] #12 https://e.example/a#3. `[[Code]] #4` [see #5](https://e.example)"
    links = [each for tag, each in elements(markdown.render(text, "/w/1", {"q&a"})) if tag == "a"]
    assert [each["href"] for each in links] == [
        *("/w/1/kb/page?title=Q%26A#h-day-one", "/w/1/kb/page?title=Gone", "/w/1/issues/12"),
        *("https://e.example/a#3", "https://e.example"),
    ]
    assert [each["class"] for each in links[:2]] == ["wikilink", "wikilink missing"]
    assert 'id="h-day-one"' in markdown.render("## Day one", "/w/1")


@seeded
@given(st.binary(min_size=3, max_size=3), st.sampled_from([colours.DIMMEST_LIGHT, colours.BRIGHTEST_DARK]))
def test_any_accent_can_be_read_and_one_that_can_already_is_kept(channels, surface):
    accent = f"#{channels.hex()}"
    assert colours.contrast(shade := colours.readable(accent, surface), surface) >= 4.5
    assert shade == accent or colours.contrast(accent, surface) < colours.LEAST_CONTRAST


def test_contrast_is_that_of_wcag():
    assert colours.contrast("#767676", "#ffffff") == pytest.approx(4.54, abs=0.01)


@pytest.mark.parametrize("piece", [1, 7, 10_000])
def test_a_real_patch_is_read_whatever_its_files_hold_and_wherever_it_is_cut(tmp_path, piece):
    long = "".join(f"line {number}\n" for number in range(1, 31))
    before = {"a b.py": long, "old.txt": long[::-1], "gone.sql": "-- a comment\n", "dos.txt": "a\r\n"}
    repository = UserRepository(tmp_path / "r", before)
    repository.git("mv", "old.txt", "nëw.txt")
    repository.git("rm", "gone.sql")
    tricky = "diff --git a/x b/x\n@@ -1 +1 @@\n++ b/x\n\x0c<b>"
    edited = long.replace("line 2\n", "").replace("line 28", 'x = """a\nb"""')
    repository.commit({"a b.py": edited, "patch.txt": tricky, "logo.png": b"\0\1", "dos.txt": "a\rb\r\n"})
    patch = repository.git("-c", "core.quotePath=false", "diff", "--find-renames", "HEAD^", "HEAD")
    read = {file.path: file for file in files_of_patch(patch, piece)}

    assert {path: file.remarks for path, file in read.items()} == {
        "a b.py": [],
        "dos.txt": [],
        "gone.sql": ["deleted"],
        "logo.png": ["new", "binary"],
        "nëw.txt": ["was old.txt"],
        "patch.txt": ["new"],
    }
    lines = {path: [line for hunk in file.hunks for line in hunk.lines] for path, file in read.items()}
    assert (read["a b.py"].added, read["a b.py"].removed, read["a b.py"].length) == (2, 2, len(lines["a b.py"]))
    changed = [(line.sign, line.number) for line in lines["a b.py"] if line.sign != " "]
    assert changed == [("-", 2), ("-", 28), ("+", 27), ("+", 28)]
    assert [line.code for line in lines["patch.txt"]] == tricky.split("\n")
    assert [line.code for line in lines["gone.sql"]] == ["-- a comment"]
    drawn = {
        line.code: html for file in read.values() for hunk in file.hunks for line, html in diffs.in_colour(file, hunk)
    }
    assert drawn['b"""'].startswith('<span class="ts2">b') and "<b>" not in drawn["\x0c<b>"]


@pytest.mark.parametrize("name", ["a.js", "a.robot", "a.unknown"])
def test_characters_that_hide_code_are_spelt_out_and_no_line_is_lost(name):
    (file,) = files_of_patch(f"diff --git a/{name} b/{name}\n@@ -0,0 +1,2 @@\n+// a\u2028run()\n+ok \u202e= 1")
    drawn = [html.striptags() for _, html in diffs.in_colour(file, file.hunks[0])]
    assert drawn == ["// a[U+2028]run()", "ok [U+202E]= 1"]
