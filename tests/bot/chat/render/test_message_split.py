from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.chat.render.markdown import from_markdown
from bot.chat.render.message_split import split
from bot.chat.render.rich_text import TRIGGER, RichText, Span, Style, join, plain, styled, utf16_length
from tests.bot.chat.render.markdown_samples import seeded

positions = st.integers(0, 120)
rich_texts = st.builds(
    RichText,
    st.text("ab/ \n😀", max_size=120),
    st.lists(st.builds(Span, st.sampled_from(get_args(Style)), positions, positions), max_size=12).map(tuple),
)


def texts(text, limit):
    return [part.text for part in split(plain(text), limit, 100)]


def styled_characters(rich):
    return [
        (character, {span.style for span in rich.spans if span.start <= index < span.end})
        for index, character in enumerate(rich.text)
        if not character.isspace()
    ]


@seeded(250)
@given(rich_texts, st.integers(2, 60), st.integers(1, 10))
def test_parts_fit_and_lose_only_whitespace(rich, text_limit, span_limit):
    parts = split(rich, text_limit, span_limit)
    for part in parts:
        assert part.text.strip() and utf16_length(part.text) <= text_limit and len(part.spans) <= span_limit
        assert all(0 <= span.start < span.end <= len(part.text) for span in part.spans)
    assert "".join(join(parts).text.split()) == "".join(rich.text.split())
    if span_limit >= len(get_args(Style)):
        assert styled_characters(join(parts)) == styled_characters(rich)


@pytest.mark.parametrize("text", ["", " \n\t", "\u200b\u2800\0"])
def test_blank_text_gives_no_parts(text):
    assert texts(text, 10) == []


def test_a_cut_prefers_a_paragraph_then_a_line_then_a_word():
    assert texts("one two three\n\nfour\nfive six", 22) == ["one two three", "four\nfive six"]
    assert texts("one two three\nfour five six", 22) == ["one two three", "four five six"]
    assert texts("one two three four five six", 22) == ["one two three four", "five six"]


def test_a_code_block_that_is_cut_is_whole_in_each_part():
    code = "\n".join(f"    line_{number:04} = 1" for number in range(330))
    first, second = split(from_markdown(f"Here:\n```python\n{code}\n```"), 4096, 100)
    assert first.spans == (Span("pre", len("Here:\n\n"), len(first.text), "python"),)
    assert second.spans == (Span("pre", 0, len(second.text), "python"),)
    assert f"{first.text}\n{second.text}" == f"Here:\n\n{code}"


def test_a_cut_inside_a_word_keeps_characters_whole():
    assert texts("😀😀😀", 5) == ["😀😀", "😀"]
    assert texts("abce\u0301", 4) == ["abc", "e\u0301"]
    assert texts("abc\ud83d\ude00", 4) == ["abc", "\ud83d\ude00"]


@pytest.mark.parametrize("limit", range(8, 20))
def test_a_cut_makes_no_command_out_of_a_path(limit):
    assert not any(TRIGGER.search(text) for text in texts("aaaaaaaa/pause-/stop/now", limit))


def test_long_addresses_are_spread_over_parts():
    links = join([styled("a", "link", "https://example.com/" + "x" * 1500)] * 6, " ")
    assert [len(part.spans) for part in split(links, 4096, 100)] == [2, 2, 2]
