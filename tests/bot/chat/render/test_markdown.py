import time

import pytest
from hypothesis import given

from bot.chat.render.markdown import from_markdown
from bot.chat.render.message_split import split
from bot.chat.render.rich_text import defuse
from tests.bot.chat.render.markdown_samples import markdown, seeded, words


def styles(source):
    rich = from_markdown(source)
    return [(span.style, rich.text[span.start : span.end], span.detail) for span in rich.spans]


@pytest.mark.parametrize(
    "text",
    [
        "List<String> and <std::vector> and <ann@example.com>",
        "$HOME/$USER, a || b",
        "<details>\n<summary>More</summary>\n</details>",
        "<!-- a comment -->",
        "pkg/__init__.py calls __main__ in snake_case_name",
        r"C:\Users\ann\.config\_old\*.txt and \\server\share",
        r"^\d+\.\d+$",
        "2*3*4 and x**2 + y**2",
        "*.py,*.js in src/*/a/*.c, **/*.md and **/build/**",
        "f(*args, **kwargs) and handlers[0](event)",
        "write & as &amp;",
        "[1]: https://example.com/unused",
        "make \\\nall",
        "3. three\n7. seven\n\n1) one",
    ],
)
def test_a_programmers_text_arrives_as_written(text):
    assert from_markdown(text).text == text


def test_markup_becomes_styles():
    source = "# Title\n**b** _i_ ~~s~~ `c` [l](https://example.com/a) \\*x\\*\n\n> q\n\n```py\nif a:\n    b\n```"
    assert from_markdown(source).text == "Title\n\nb i s c l *x*\n\nq\n\nif a:\n    b"
    assert styles(source) == [
        *[("bold", "Title", ""), ("bold", "b", ""), ("italic", "i", ""), ("strike", "s", ""), ("code", "c", "")],
        *[("link", "l", "https://example.com/a"), ("quote", "q", ""), ("pre", "if a:\n    b", "py")],
    ]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("- a\n  - b\n\n    more\n- c\n\nend", "• a\n   • b\n      more\n• c\n\nend"),
        ("1. run\n   ```\n   make\n   ```\n2. done", "1. run\nmake\n2. done"),
        ("> a\n> > b", "a\n\n› b"),
        ("[the file](src/a.py) [b.py](b.py)", "the file (src/a.py) b.py"),
        ("[x](javascript:alert(1))", "x (javascript:alert(1))"),
        ('[](https://example.com "Home")', "https://example.com “Home”"),
        ("![a plot](plot.png)", "🖼 a plot (plot.png)"),
        ("[![ci](https://a.org/b.svg)](https://a.org/ci)", "🖼 ci (https://a.org/ci)"),
        ("```py title=a.py\nx\n```", "title=a.py\n\nx"),
    ],
)
def test_structure_is_readable_as_text(source, shown):
    assert from_markdown(source).text == shown


def test_a_table_is_lined_up_in_a_code_block_with_every_cell():
    source = "| name | test |\n|-|-:|\n| **字** | `a || b` | extra |\n| x | [y](https://a.org) |"
    table = "name | test\n-----+-------------------+------\n字   | a || b            | extra\nx    | y (https://a.org)"
    assert styles(source) == [("pre", table, "")]


def test_commands_and_mentions_are_inert():
    assert styles("~~/st~~op, @all") == [("code", "/stop", ""), ("strike", "/st", ""), ("code", "@all", "")]


@pytest.mark.parametrize("opening", ["> ", "- ", "1. > ", "[", "![", "*a _b "])
def test_nothing_is_lost_however_deep(opening):
    assert words(from_markdown(opening * 300 + "w1x\n\nw2x").text) == {"w1x", "w2x"}


@seeded(400)
@given(markdown)
def test_any_markdown_keeps_its_words_and_is_defused(source):
    rich = from_markdown(source)
    assert words(source) == words(" ".join([rich.text, *(span.detail for span in rich.spans)]))
    assert all(0 <= span.start < span.end <= len(rich.text) for span in rich.spans)
    assert defuse(rich) == rich


@pytest.mark.parametrize("unit", ["*a ", "`a` /b ", "\\.", "|a|\n|-|\n", "http://"])
def test_time_grows_in_step_with_length(unit):
    def seconds(repeats):
        started = time.thread_time()
        split(from_markdown(unit * repeats), 4096, 100)
        return time.thread_time() - started

    assert seconds(4000) < 60 * seconds(250) + 0.2
