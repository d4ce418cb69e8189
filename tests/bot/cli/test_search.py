"""Searching through the real command line, with `up` not running."""

import json

import pytest

from tests.bot.cli import test_commands
from tests.core.knowledge.index.shop import FILES

product, shop = test_commands.product, test_commands.shop


def test_kb_search_needs_no_indexing_first_and_follows_a_commit(shop, repository):
    repository.commit(FILES)
    done = shop.run("kb", "search", "how do refunds work", "--limit", 1, "--json")
    (hit,) = json.loads(done.stdout)
    assert (hit["title"], hit["path"], hit["line"], hit["source"]) == ("shop/money.py", "shop/money.py", 6, "shop")
    assert hit["score"] > 0 and done.stderr.startswith("By words alone.")
    repository.commit({"zoo.py": "zebra = 1\n"})
    assert shop.ok("kb", "search", "zebra").startswith("zoo.py:1\n    zebra = 1\n")
    assert "from 1 to" in shop.refusal("kb", "search", "zebra", "--limit", 0)


@pytest.mark.heavy
def test_kb_search_answers_from_what_is_indexed_while_much_is_left(shop, repository):
    repository.commit({f"m{n // 100}/f{n}.py": f"def yak{n}(): ...\n" * 200 for n in range(8000)})
    done = shop.run("kb", "search", "yak0")
    assert done.stdout.startswith("m0/f0.py:1\n") and "This searched only what is indexed" in done.stderr
    assert done.stderr.startswith(("Bringing the index up to date", "Indexing files of shop"))
    again = shop.run("kb", "search", "yak0")
    assert again.stdout.startswith("m0/f0.py:1\n") and "This searched only what is indexed" in again.stderr


def test_issue_similar_embeds_what_was_imported_and_finds_it_by_meaning(embeddings, shop, tmp_path):
    (tmp_path / "issues.csv").write_text("title,description\nAdd dark mode,\nUsers cannot log in,\nUpgrade Postgres,\n")
    shop.ok("issue", "import", tmp_path / "issues.csv")
    done = shop.run("issue", "similar", "authentication is broken", "--limit", 1, "--json")
    assert [(each["number"], each["title"]) for each in json.loads(done.stdout)] == [(2, "Users cannot log in")]
    assert done.stderr == ""
