import re

from hypothesis import given
from hypothesis import strategies as st

from core.base.system.text_length import Clipper, clip


def test_long_text_keeps_its_head_and_tail_and_counts_the_rest():
    clipped = clip("start" + "x" * 5000 + "end", 100)
    head, count, tail = re.fullmatch(r"(start.*)\n\[\.\.\. ([\d,]+) .*\]\n(.*end)", clipped).groups()
    assert len(head) + int(count.replace(",", "")) + len(tail) == 5008


@given(st.text(max_size=300), st.integers(0, 200))
def test_the_limit_holds_and_text_within_it_is_untouched(text, limit):
    assert len(clip(text, limit)) <= limit
    assert len(text) > limit or clip(text, limit) == text


@given(st.text("aé漢🙂\n", max_size=300), st.integers(1, 200), st.integers(1, 50))
def test_a_stream_is_clipped_like_the_whole_however_it_is_cut(text, limit, size):
    clipper, data = Clipper(limit), text.encode()
    for start in range(0, len(data), size):
        clipper.add(data[start : start + size])
    assert clipper.text() == clip(text, limit)


@given(st.integers(1, 30))
def test_colours_are_left_out_of_a_stream_and_take_no_room(size):
    clipper, data = Clipper(40), b"\x1b[32m.\x1b[0m" * 20 + b" \x1b[1;31m\x1b[K1 failed\x1b[39;49;00m [0m\x1b"
    for start in range(0, len(data), size):
        clipper.add(data[start : start + size])
    assert clipper.text() == "." * 20 + " 1 failed [0m\x1b"
