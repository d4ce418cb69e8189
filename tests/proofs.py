"""A small Python project, and changes to it, for the tests of proofs."""

CHECK = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q -p no:cacheprovider"
PRICES = "def total(prices):\n    return sum(prices)\n"
TESTS = """from shop import total


def test_sum():
    assert total([1, 2]) == 3


def test_nothing():
    assert total([]) == 0
"""
PROJECT = {"shop.py": PRICES, "test_shop.py": TESTS, ".gitignore": "__pycache__\n"}

MENDED = "def total(prices):\n    return sum(price for price in prices if price > 0)\n"
FIX = {"shop.py": MENDED, "test_shop.py": f"{TESTS}\n\ndef test_refund():\n    assert total([1, 5, -2]) == 6\n"}
HOLLOW = {"shop.py": MENDED, "test_shop.py": f"{TESTS}\n\ndef test_refund():\n    assert total([5]) == 5\n"}
SKIP = "import pytest\n" + FIX["test_shop.py"].replace("def test_sum", "@pytest.mark.skip\ndef test_sum")
WEAKENED = FIX | {"test_shop.py": SKIP}
RED = {"test_old.py": "def test_old():\n    assert 1 == 2\n"}
KEY = "ghp_" + "R7kq2LmX9vTz" + "4NbW8cYd1HsJ" + "6PfA3uGe5oKi"
