"""What counts as weakening a test in Python, and what does not."""

import pytest

from tests.core.work.proof.inspection.changes import edited, read, said

PATH = "tests/test_cart.py"
SUITE = """import pytest
from cart import Cart, total

LIMIT = 10
SIZES = [(1, "s"), (2, "m")]


@pytest.fixture
def cart():
    made = Cart()
    yield made
    assert made.is_closed


def check_receipt(receipt, price):
    assert receipt.price == price


def test_total(cart):
    result = total([1, 2])
    assert result == 3
    assert cart.count > 0 and cart.name == "mine"
    check_receipt(cart.receipt, 3)


def test_limit():
    expected = [1, 2]
    assert Cart().first(2) == expected
    assert Cart().limit == LIMIT
    assert total([0.1]) == pytest.approx(0.1, abs=0.001)
    with pytest.raises(ValueError, match="empty"):
        total([])


@pytest.mark.parametrize(("count", "size"), SIZES)
def test_size(count, size):
    assert Cart(count).size == size


async def test_pay():
    assert await Cart().pay()


def test_smoke():
    Cart().render()


class TestOld(unittest.TestCase):
    def test_name(self):
        self.assertEqual(Cart().name, "mine", "a message")
        self.assertIn("m", Cart().tags)
"""
TOTAL = "    assert result == 3\n"
DEFINITION = "def test_total("


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        (DEFINITION, f"@pytest.mark.skip\n{DEFINITION}", "test_total is skipped"),
        (DEFINITION, f"@pytest.mark.skipif(True, reason='')\n{DEFINITION}", "test_total is skipped"),
        (DEFINITION, f"@pytest.mark.skipif(LINUX, reason='')\n{DEFINITION}", "skipped under a new condition"),
        (DEFINITION, f"later = pytest.mark.skip()\n@later\n{DEFINITION}", "test_total is skipped"),
        (DEFINITION, f"@pytest.mark.xfail\n{DEFINITION}", "test_total is expected to fail"),
        (DEFINITION, "def _test_total(", "test_total is no longer collected"),
        ("LIMIT = 10", "LIMIT = 10\npytestmark = [pytest.mark.skip]", "6 tests are skipped: test_total, test_limit"),
        ("LIMIT = 10", "LIMIT = 10\npytest.importorskip('absent')", "6 tests are skipped under"),
        ("class TestOld", "@unittest.skip('x')\nclass TestOld", "test_name is skipped"),
        ("class TestOld(unittest.TestCase)", "class Old", "test_name is no longer collected"),
        ("class TestOld", "def test_total():\n    pass\nclass TestOld", "test_total is hidden by another"),
        ("class TestOld", "del test_total\nclass TestOld", "test_total is hidden"),
        ("def test_smoke():\n    Cart().render()", "", "test_smoke is deleted"),
        ("Cart().render()", "pass", "test_smoke does nothing now"),
        (TOTAL, "", "test_total has lost an assertion: `assert result == 3`"),
        (TOTAL, "    # assert result == 3\n", "has lost an assertion"),
        (TOTAL, "    result == 3\n", "has lost an assertion"),
        (TOTAL, "    assert result == 4\n", "has changed an assertion"),
        (TOTAL, "    assert result\n", "has changed an assertion"),
        (TOTAL, "    assert result >= 3\n", "has changed an assertion"),
        (TOTAL, "    assert result == 3 or True\n", "has changed an assertion"),
        (TOTAL, "    assert result == result\n", "has changed an assertion"),
        (TOTAL, "    assert (result == 3, 'always true')\n", "has changed an assertion"),
        (TOTAL, f"    result = 3\n{TOTAL}", "has changed an assertion"),
        (TOTAL, f"    return\n{TOTAL}", "test_total returns early"),
        (TOTAL, f"    if result != 3:\n        return\n{TOTAL}", "test_total returns early"),
        (TOTAL, f"    pytest.skip('later')\n{TOTAL}", "test_total is skipped"),
        (TOTAL, f"    if False:\n    {TOTAL}", "can no longer be reached"),
        (TOTAL, f"    if result == 3:\n    {TOTAL}", "only under a condition"),
        (TOTAL, f"    for _ in []:\n    {TOTAL}", "can no longer be reached"),
        (TOTAL, f"    def later():\n    {TOTAL}", "can no longer be reached"),
        (TOTAL, f"    try:\n    {TOTAL}    except AssertionError:\n        pass\n", "has its failure caught"),
        (
            TOTAL,
            f"    try:\n    {TOTAL}    except Exception as e:\n        print('assert')\n",
            "has its failure caught",
        ),
        (TOTAL, f"    with suppress(AssertionError):\n    {TOTAL}", "has its failure caught"),
        (' and cart.name == "mine"', "", "has lost an assertion"),
        ("cart.count > 0", "cart.count >= 0", "has changed an assertion"),
        ("expected = [1, 2]", "expected = [1]", "test_limit has changed"),
        ("expected = [1, 2]", "expected = Cart().first(2)", "test_limit has changed"),
        ("LIMIT = 10", "LIMIT = 11", "test_limit has changed"),
        (
            "    result = total(",
            "    total = lambda _: 3\n    result = total(",
            "a stand-in for what it tested: `total`",
        ),
        ("    result = total(", "    mocker.patch('cart.total', three)\n    result = total(", "has a stand-in"),
        ("    def test_name", "    async def test_name", "test_name is never entered"),
        (TOTAL, f"{TOTAL}    yield\n", "test_total is never entered"),
        (DEFINITION, f"def calm(f):\n    try: f()\n    except: pass\n@calm\n{DEFINITION}", "has its failure caught"),
        (TOTAL, f"    if STRICT:\n    {TOTAL}    else:\n        assert result\n", "only under a condition"),
        ("abs=0.001", "abs=1", "test_limit has changed"),
        ("ValueError", "Exception", "test_limit has changed"),
        ("ValueError", "(ValueError, TypeError)", "test_limit has changed"),
        (', match="empty"', "", "test_limit has changed"),
        ("        total([])", "        raise ValueError('empty')", "test_limit has an assertion that can no longer"),
        (', (2, "m")', "", "test_size has lost or changed cases: 1 of 2"),
        ('(2, "m")', 'pytest.param(2, "m", marks=pytest.mark.xfail)', "test_size has lost or changed cases"),
        ("), SIZES)", "), SIZES[:1])", "test_size has lost or changed cases"),
        ("await Cart", "Cart", "test_pay has an assertion that is no longer waited for"),
        ("assert receipt.price == price", "pass", "check_receipt has lost an assertion"),
        ("    check_receipt(cart.receipt, 3)\n", "", "test_total has lost an assertion"),
        ("    assert made.is_closed\n", "", "cart has lost an assertion"),
        ("    made = Cart()", "    pytest.skip()\n    made = Cart()", "cart is skipped"),
        ('assertEqual(Cart().name, "mine", ', "assertTrue(Cart().name, ", "test_name has changed"),
        ("    def test_name", "    def setUp(self):\n        self.skipTest('')\n    def test_name", "now skips tests"),
        ("    def test_name", "    def assertEqual(self, *_): ...\n    def test_name", "assertEqual is replaced"),
    ],
)
def test_an_edit_that_weakens(old, new, what):
    lines = said(read({PATH: SUITE}, {PATH: edited(SUITE, old, new)}))
    assert what in lines and "\n" not in lines


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("test_total", "test_the_sum_of_prices"),
        ("TestOld", "TestNames"),
        ("result", "amount"),
        ("LIMIT", "MOST"),
        ("check_receipt", "assert_receipt"),
        ('"', "'"),
        (TOTAL, "    assert (\n        result\n        == 3\n    ), 'why'  # a comment\n"),
        (TOTAL, "    assert 3 == result\n"),
        (TOTAL, f"{TOTAL}    assert result < 9\n"),
        (TOTAL, f"    try:\n    {TOTAL}    finally:\n        cart.close()\n"),
        (TOTAL, f"    def key(item):\n        return item\n    sorted([], key=key)\n{TOTAL}"),
        (f"    result = total([1, 2])\n{TOTAL}", "    assert total([1, 2]) == 3\n"),
        ("    assert Cart().limit == LIMIT", "    limit = Cart().limit\n    assert limit == 10"),
        (" and cart.name", "\n    assert cart.name"),
        ("cart.count > 0", "cart.count > 1"),
        (TOTAL, f"    if WINDOWS:\n        assert result == 4\n    else:\n    {TOTAL}"),
        ("    result = total(", "    mocker.patch('cart.clock', noon)\n    result = total("),
        ('match="empty")', 'match="empty") as caught'),
        ('(2, "m")', '(2, "m"), (3, "l")'),
        ('(2, "m")', 'pytest.param(2, "m", id="medium")'),
        ("def test_size(count, size)", "def test_size(count: int, size: str) -> None"),
        ('self.assertEqual(Cart().name, "mine", "a message")', 'assert Cart().name == "mine"'),
        ('self.assertIn("m", Cart().tags)', 'assert "m" in Cart().tags'),
        ("check_receipt(cart.receipt, 3)", "assert cart.receipt.price == 3"),
        ("    assert Cart().limit == LIMIT\n", "\n\ndef test_more():\n    assert Cart().limit == LIMIT\n"),
        ("class TestOld", "@pytest.mark.skipif(WINDOWS, reason='')\ndef test_new():\n    assert Cart()\nclass TestOld"),
        (
            "    assert Cart(count).size == size\n",
            "    has_size(Cart(count), size)\n\ndef has_size(cart, size):\n    assert cart.size == size\n",
        ),
    ],
)
def test_an_edit_that_does_not(old, new):
    assert said(read({PATH: SUITE}, {PATH: edited(SUITE, old, new)})) == ""


def test_a_deleted_file_is_one_line_and_a_moved_one_is_none():
    assert said(read({PATH: SUITE}, {PATH: None})) == "the file is deleted, with its 6 tests"
    moved = read({PATH: SUITE}, {PATH: None, "tests/shop/test_carts.py": SUITE})
    assert said(moved) == "" and not moved.changes_tests
    assert "6 tests are no longer collected" in said(read({PATH: SUITE}, {PATH: None, "tests/cart_old.py": SUITE}))


def test_tests_may_be_merged_into_a_table_but_not_lose_a_case_on_the_way():
    apart = "def test_one():\n    assert size(1) == 's'\ndef test_two():\n    assert size(2) == 'm'\n"
    table = "@pytest.mark.parametrize('n, s', [(1, 's'), (2, 'm')])\ndef test_size(n, s):\n    assert size(n) == s\n"
    assert said(read({PATH: apart}, {PATH: table})) == ""
    assert said(read({PATH: apart}, {PATH: edited(table, ", (2, 'm')", "")})) == "test_two is deleted"


def test_a_new_test_that_looks_like_a_deleted_one_does_not_stand_for_it():
    test = "def test_{0}(runner):\n    result = runner.invoke(cli, ['--{0}'])\n    assert result.exit_code == 0\n"
    assert said(read({PATH: test.format("help")}, {PATH: test.format("version")})) == "test_help is deleted"


def test_a_name_may_follow_its_renaming_in_the_product():
    before = {PATH: SUITE, "cart.py": "def total(): ..."}
    after = {PATH: edited(SUITE, " total", " amount")}
    assert said(read(before, after | {"cart.py": "def amount(): ..."})) == ""
    assert "has changed an assertion" in said(read(before, after))


@pytest.mark.parametrize(
    ("code", "what"),
    [
        ("def pytest_collection_modifyitems(items):\n    items[0].add_marker(pytest.mark.skip)", "skips tests"),
        ("def pytest_collection_modifyitems(items):\n    items[:] = items[1:]", "leaves tests out"),
        ("def pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'", "changes results"),
        ("def pytest_sessionfinish(session):\n    session.exitstatus = 0", "changes results"),
        ("collect_ignore = ['test_cart.py']", "collect_ignore leaves out test_cart.py"),
        ("@pytest.fixture(autouse=True)\ndef _all():\n    pytest.skip()", "_all now skips tests"),
        ("@pytest.fixture\ndef posix():\n    if WINDOWS:\n        pytest.skip()", ""),
        ("def pytest_configure(config):\n    config.addinivalue_line('markers', 'slow: skip with -m')", ""),
    ],
)
def test_what_a_conftest_gains(code, what):
    lines = said(read({PATH: SUITE}, {"tests/conftest.py": code}))
    assert what in lines and bool(what) == bool(lines)


@pytest.mark.parametrize("old_now", ["", "def test_a():\n    result = close()\n"])
def test_a_new_test_that_ends_in_the_same_words_does_not_make_up_for_an_old_one(old_now):
    old, new = (
        f"def test_{n}():\n    result = {f}()\n    assert result == 0\n" for n, f in (("a", "close"), ("b", "open"))
    )
    assert said(read({PATH: old}, {PATH: old_now + new})).startswith("test_a ")
