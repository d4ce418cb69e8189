from hypothesis import given, strategies

from bot.chat.render import narrow_diff
from core.base.system.patch_files import Hunk, Line


def rows_of(*lines):
    hunk = Hunk("", [Line(line[0], 7, line[1:]) for line in lines])
    return "\n".join(narrow_diff.pages([hunk])).split("\n")


def test_a_wrapped_line_keeps_its_sign_on_each_row_and_shared_indentation_goes():
    assert rows_of("         if cart:", "+            total = sum(item.price * item.count for item in cart)", " ") == [
        "@@ line 7 @@",
        " if cart:",
        "+  total = sum(item.price *",
        "+  ↳item.count for item in cart)",
        " ",
    ]


def test_a_word_that_is_too_long_for_a_row_is_broken_at_its_punctuation():
    button = '+        <button className="btn btn__lg" onClick={clearAllCompleted}>'
    assert rows_of(" }", button, "+order.customer.shipping_address.postcode")[2:] == [
        '+    <button className="btn',
        '+    ↳btn__lg"',
        "+    ↳onClick={clearAllCompleted}>",
        "+order.customer.shipping_address",
        "+↳.postcode",
    ]
    assert rows_of(" }", "+      go(a) onClick={clearAllTheCompleted}>")[2:] == [
        "+      go(a) onClick={",
        "+      ↳clearAllTheCompleted}>",
    ]


@given(
    strategies.integers(0, 60),
    strategies.lists(strategies.sampled_from([" ", ".", "(", "=", "ab", "x" * 27]), max_size=20),
)
def test_wrapping_loses_nothing_but_spaces_and_fits_every_row(depth, parts):
    code = "".join(parts)
    rows = rows_of(" }", f"+{' ' * depth}{code}")[2:]
    assert all(len(row) <= narrow_diff.COLUMNS for row in rows)
    assert "".join(row[1:] for row in rows).replace("↳", "").replace(" ", "") == code.replace(" ", "")


def test_no_page_has_only_the_lines_after_a_change():
    lines = [Line("+", 1, "new")] * (narrow_diff.ROWS - 2) + [Line(" ", 1, "old")] * 3
    (page,) = narrow_diff.pages([Hunk("", lines)])
    assert page.endswith("+new\n old")


def test_what_could_not_be_seen_is_spelled_out():
    assert rows_of("-a\r", "+a", "+b\u202e")[1:] == ["-a␍", "+a", "+b⟨U+202E⟩"]
    assert rows_of("-a\r", "+b\r")[1:] == ["-a", "+b"]


def test_a_very_long_line_is_cut_and_says_so():
    rows = rows_of("+" + "x" * 50_000, "+" + " " * 300 + "y")
    assert max(map(len, rows)) <= narrow_diff.COLUMNS and len(rows) <= narrow_diff.ROWS
    assert "50,000" in "".join(rows) and rows[-1].endswith("y")


def test_pages_hold_every_line_once_and_fit_a_screen():
    hunks = [Hunk("", [Line("+", n, f"{start}-{n} " + "word " * (n % 20)) for n in range(40)]) for start in range(3)]
    pages = [page.split("\n") for page in narrow_diff.pages(hunks)]
    assert all(len(rows) <= narrow_diff.ROWS and "↳" not in rows[0] and "@@" not in rows[-1] for rows in pages)
    begun = [row.split()[0] for rows in pages for row in rows if row[1].isdigit()]
    assert begun == [f"+{start}-{n}" for start in range(3) for n in range(40)]
