"""`issue import` through the real command line."""

import json

from tests.bot.cli import test_commands

product, shop = test_commands.product, test_commands.shop


def test_a_file_from_excel_is_imported_once_the_order_of_its_dates_is_given(shop, tmp_path):
    (saved := tmp_path / "issues.csv").write_bytes(
        "Title;Created\r\nCafé crème;24/03/12\r\nTotal;1\r\n".encode("cp1252")
    )
    assert "--year-first for 12 Mar 2024" in shop.refusal("issue", "import", saved)
    done = shop.run("issue", "import", saved, "--year-first", "--json")
    assert [row["title"] for row in json.loads(done.stdout)] == ["Café crème"] and "line 3 (“Total”)" in done.stderr
    assert "2024-03-1" in shop.ok("issue", "export")
