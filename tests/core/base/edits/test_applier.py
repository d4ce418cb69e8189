"""What the applier matches, what it keeps, and what it refuses."""

import codecs

import pytest

from core.base.edits import slips
from core.base.system.refusal import Refusal
from tests.core.base.edits.block_text import applied, block, edited

CART = """class Cart:
    def total(self, code):
        # Round in the customer's favour, never up, to 2 places.
        price = sum(self.items) * 100
        if code == "two  words":
            price -= 5

        return price // rate
"""
BODY = CART.split("\n", 2)[2]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace("\n        ", "\n").removeprefix("        "),
        lambda text: text.lstrip(),
        lambda text: text.replace("    ", "\t"),
        lambda text: text.replace("    ", "  "),
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("100\n", "100\n\n"),
        lambda text: text.replace("favour", "favuor").replace(" the ", " the ", 1),
        lambda text: text.replace("in the ", "in "),
        lambda text: text.replace('"', "”").replace("'", "’"),
        lambda text: text.replace(") * 100", ")*100"),
    ],
)
@pytest.mark.parametrize("is_shared", [True, False])
def test_a_damaged_block_changes_only_what_it_meant_to(damage, is_shared):
    def change(text):
        return text.replace("        if code", '        if not price:\n            log("free")\n        if code')

    if damage(BODY).count("\n") > BODY.count("\n"):  # beside an insertion, an added blank line may be meant
        change = lambda text: text.replace("-= 5", "-= 6")  # noqa: E731
    assert edited(CART, damage(BODY), damage(change(BODY)) if is_shared else change(BODY)) == change(CART)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        *(("100", "10"), ("-=", "+="), ("rate", "rates"), ("// rate", "// rtae"), ("items", "Items"), ("==", "= =")),
        *(("two  words", "two words"), ("words", "wrods"), ("never up", "up"), ("to 2", "to 3"), ("up", "down")),
        *(("        return", "            return"), ("            price -= 5\n", ""), ("# Round", "Round")),
    ],
)
def test_a_difference_that_matters_is_refused_with_the_nearest_lines(ours, theirs):
    stale = BODY.replace(ours, theirs)
    with pytest.raises(Refusal, match=r"(?s)nearest lines are.*price -= 5"):
        edited(CART, stale, stale + "        done()\n")


@pytest.mark.parametrize(
    ("path", "line"),
    [("a.c", "  * factor here"), ("a.js", 'u = "x // factor"'), ("a.c", "#define factor"), ("a.md", "# factor")],
)
def test_what_only_looks_like_a_comment_may_not_slip(path, line):
    with pytest.raises(Refusal, match="not in the file"):
        edited(f"first\n{line}\n", f"first\n{line.replace('factor', 'fatcor')}\n", "", path)


def test_a_slip_is_taken_out_of_a_line_that_is_rewritten():
    assert (
        edited("a()  # the first call\n", "a()  # the frist call\n", "b()  # the frist call\n")
        == "b()  # the first call\n"
    )


@pytest.mark.parametrize(
    ("content", "old"),
    [
        ("a\nb\na\n", "a\n"),
        ("a\na\na\n", "a\na\n"),
        ("  a\n    a\n", "a\n"),
        ("    }\n\na\n        }\n\nb\n", "\t}\n\n"),
        ("a  # these\na  # those\n", "a  # thase\n"),
    ],
)
def test_two_matches_are_refused(content, old):
    with pytest.raises(Refusal, match="more than once"):
        edited(content, old, "c\n")


def test_a_block_that_is_indented_in_a_flat_file_is_fitted():
    assert edited("a\nb\n", "  b\n", "  c\n") == "a\nc\n"


def test_wrapping_a_line_that_lost_its_indentation_keeps_both_levels():
    assert edited("if a:\n    go()\n", "go()\n", "try:\n    go()\n") == "if a:\n    try:\n        go()\n"


def test_only_whole_lines_match_and_an_exact_match_goes_first():
    assert edited("max = 1\n  x = 1\nx = 1\n", "x = 1\n", "x = 2\n") == "max = 1\n  x = 1\nx = 2\n"


def test_a_block_with_no_indentation_may_change_lines_but_not_place_new_ones():
    content, old = "if a:\n    go(1)\nend()\n", "if a:\ngo(1)\nend()\n"
    assert edited(content, old, old.replace("1", "2")) == content.replace("1", "2")
    with pytest.raises(Refusal, match="indented"):
        edited(content, old, old.replace("end", "more()\nend"))


def test_blocks_take_effect_in_order_and_may_not_overlap_or_repeat():
    files = {"a.py": "one\n# the second\nthree\n"}
    assert applied(block("", "a\n", "n.py") + block("a\n", "b\n", "n.py"), {}) == {"n.py": "b\n"}
    assert applied(block("three\n", "3\n") + block("one\n", "1\n"), files) == {"a.py": "1\n# the second\n3\n"}
    for first in ("two\n", "# the seconds\n"):
        with pytest.raises(Refusal, match="earlier block"):
            applied(block("# the second\n", first) + block("# the second\nthree\n", "3\n"), files)
    with pytest.raises(Refusal, match="repeats"):
        applied(block("one\n", "one\nmore\n") * 2, files)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"a\r\nb\r\n", b"1\r\n2\r\nb\r\n"),
        (b"b\na\r\nc\nd\r\n", b"b\n1\r\n2\r\nc\nd\r\n"),
        (b"b\ra\r", b"b\r1\r2\r"),
        (b"b\r\na", b"b\r\n1\r\n2"),
        (b"\xef\xbb\xbfa\n\x0c\n\xe2\x80\xa8", b"\xef\xbb\xbf1\n2\n\x0c\n\xe2\x80\xa8"),
        (b"\x81\x93\xfa\xe9\na\n", b"\x81\x93\xfa\xe9\n1\n2\n"),
        (codecs.BOM_UTF16_LE + "a\r\né".encode("utf-16-le"), codecs.BOM_UTF16_LE + "1\r\n2\r\né".encode("utf-16-le")),
    ],
)
def test_line_ends_encoding_bom_and_final_newline_are_kept(content, expected):
    assert edited(content, "a\n", "1\n2\n") == expected


def test_new_text_is_written_in_the_files_encoding_or_refused():
    assert edited(b"caf\xe9\n", "café\n", "thé\n") == b"th\xe9\n"
    assert edited("# coding: cp1251\nда\n".encode("cp1251"), "да\n", "нет\n").endswith("нет\n".encode("cp1251"))
    for content, reason in ((b"a\ncaf\xe9\n", "has no"), (b"a\n\0", "not a text file")):
        with pytest.raises(Refusal, match=reason):
            edited(content, "a\n", "日本\n")


def test_the_work_on_near_identical_lines_grows_linearly(monkeypatch):
    calls, tokens = [], slips.tokens
    monkeypatch.setattr(slips, "tokens", lambda line: calls.append(1) or tokens(line))

    def work(size):
        calls.clear()
        old = "add(1)  # a value\n" * 49 + "add(2)  # a vlaue\n"
        content = "add(1)  # a value\n" * size + "add(2)  # a value\n"
        assert edited(content, old, old + "end()\n") == content + "end()\n"
        return len(calls)

    assert work(8000) < 4.5 * work(2000)


def test_spaces_for_tabs_are_not_guessed_at_inside_a_string():
    code = "func help() {\n\tshow(`\n\t\tUsage:\n\t`)\n}\n"
    in_code = block("    `)\n}\n", "    `)\n    if more:\n        show()\n}\n", "a.go")
    assert applied(in_code, {"a.go": code})["a.go"].endswith("\tif more:\n\t\tshow()\n}\n")
    with pytest.raises(Refusal, match="new lines of a string"):
        applied(block("        Usage:\n", "        Usage:\n            list\n", "a.go"), {"a.go": code})


def test_a_loose_block_that_would_change_nothing_is_refused():
    with pytest.raises(Refusal, match="only where it means to change it"):
        applied(block("a()\n\n\nb()\n", "a()\n\nb()\n", "a.js"), {"a.js": "a()\n\nb()\n"})


def test_a_comment_after_a_raw_string_may_slip():
    code = 'let path = r"C:\\";\n// Then trigger the warning.\nwarn();\n'
    text = block("// Then triggre the warning.\nwarn();\n", "// Then triggre the warning.\nfail();\n", "a.rs")
    assert applied(text, {"a.rs": code})["a.rs"] == code.replace("warn()", "fail()")


def test_spaces_on_a_blank_line_change_when_the_search_has_copied_them():
    assert edited("a()\n  \nb()\n", "a() \n  \nb()\n", "a() \n    \nc()\n") == "a()\n    \nc()\n"


@pytest.mark.parametrize(
    ("content", "old", "new"),
    [
        ("Unreleased\n\nVersion 1\n", "Unreleased\nVersion 1\n", "Unreleased\n\n- A fix.\n\nVersion 1\n"),
        ("Keepers\n~~~~~~~\n\n- Nat\n", "Keepers\n~~~~~~~\n- Nat\n", "Makers\n~~~~~~\n- Ian\n- Nat\n"),
        ("a()\n  \n    \nb()\nc()\n", "  \nb()\nc()\n", "  \nb()\nd()\n"),
        ("a()\nb(1)\nc()\n", "a()\n\nb(1)\nc()\n", "a()\n\nb(2)\n\nc()\n"),
    ],
    ids=["lines are added there", "lines come between", "the blank lines have spaces", "it adds a blank line itself"],
)
def test_blank_lines_that_are_miscopied_and_have_no_sure_place_are_refused(content, old, new):
    with pytest.raises(Refusal, match="blank lines differ"):
        edited(content, old.replace("b()\nc()", "b()\nc() "), new)
