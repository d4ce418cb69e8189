"""What holds for any file and any block."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from core.base.edits import blocks
from core.base.edits.documents import Document
from core.base.system.refusal import Refusal
from tests.core.base.edits.block_text import applied, block

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)
margins = st.sampled_from(["", "  ", "    ", "\t"])
WORDS = ["", "a = 1", "a = 2", "b(a)", "}", "# a note", "# a ntoe", 's = "é"', "```", "c.py"]
lines = st.builds("{}{}{}".format, margins, st.sampled_from(WORDS), st.sampled_from(["", "", " "]))
some = st.lists(lines, max_size=8)
MARKERS = ["<<<<<<< SEARCH", "=======", ">>>>>>> REPLACE", "a.py", "**a.py**"]


def text_of(each):
    return "".join(f"{line}\n" for line in each)


def words(each):
    return [line.strip().replace("ntoe", "note") for line in each if line.strip()]


@quick
@given(st.lists(st.tuples(some, some), min_size=1, max_size=3))
def test_the_parser_gives_back_what_was_written(edits):
    text = "\nAnd then:\n".join(block(text_of(old), text_of(new)) for old, new in edits)
    assert [(list(e.search), list(e.replace)) for each in blocks.parse(text) for e in each.readings] == edits


@quick
@given(st.lists(lines | st.sampled_from(MARKERS) | st.text(max_size=8), max_size=14), some)
def test_any_text_is_applied_or_refused_and_no_marker_is_written_alone(written, content):
    with suppress(Refusal):
        for result in applied(text_of(written), {"a.py": text_of(content)}).values():
            assert result.count("<<<<<<< SEARCH") == result.count(">>>>>>> REPLACE")


@quick
@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe"]), st.binary(max_size=30))
def test_a_document_gives_back_its_bytes(bom, data):
    with suppress(Refusal):
        assert Document.of(bom + data).as_bytes() == bom + data


@quick
@given(some, some, some, some, st.sampled_from(["\n", "\r\n"]))
def test_an_exact_block_applies_if_and_only_if_it_matches_once(before, old, new, after, end):
    old = [*old, "b(a)"]
    content = before + old + after
    matches = sum(content[at : at + len(old)] == old for at in range(len(content)))
    files = {"a.py": text_of(content).replace("\n", end)}
    try:
        result = (files | applied(block(text_of(old), text_of(new)), files))["a.py"]
    except Refusal:
        assert matches > 1
    else:
        assert matches == 1 and result == text_of(before + new + after).replace("\n", end)


@quick
@given(some, some, some, some, st.data())
def test_a_loose_block_writes_its_words_in_its_place_and_nothing_else(before, old, new, after, data):
    old, before, after = [data.draw(margins) + "mark()", *old], ["top", *before, "x"], ["y", *after]
    damaged = [data.draw(st.sampled_from([line, line.strip(), f"  {line}", f"{line} "])) for line in old]
    files = {"a.py": text_of(before + old + after)}
    with suppress(Refusal):
        result = (files | applied(block(text_of(damaged), text_of(new)), files))["a.py"].split("\n")[:-1]
        assert words(result) == words(before + new + after)
        assert result[: len(before)] == before and result[-len(after) :] == after
