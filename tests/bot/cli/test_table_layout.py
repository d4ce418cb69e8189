from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from bot.cli.common.table_layout import laid_out

CELL = st.text("ab 日\n", max_size=40)


def test_the_widest_column_gives_way_and_only_when_there_is_a_width():
    rows = [["number", "title", "status"], ["1", "Refunds are late again", "todo"], ["2", "日本", "done"]]
    assert laid_out(rows, 28) == [
        "number  title         status",
        "1       Refunds are   todo\n        late again",
        "2       日本          done",
    ]
    assert laid_out(rows, None)[1] == "1       Refunds are late again  todo"


@given(st.lists(st.lists(CELL, min_size=3, max_size=3), min_size=1, max_size=4), st.integers(10, 80))
def test_it_fits_and_loses_nothing(rows, width):
    for row, drawn in zip(rows, laid_out(rows, width), strict=True):
        assert all(cell_len(line) <= width for line in drawn.split("\n"))
        assert sorted("".join(drawn.split())) == sorted("".join("".join(row).split()))
