import hashlib
import shutil
from pathlib import Path

import pytest

from core.base.store.database import fetch, transaction
from core.control.actions.admin import source_acts
from core.control.actions.knowledge import index_acts
from core.knowledge.generated import file_survey, overviews, watermark
from core.knowledge.index import documents
from core.knowledge.source_files import file_trees
from core.work.repositories import source_inspection
from migrations import m0020_estimates

FILES = {
    "README.md": "# Shop\n\n[![ci](a.svg)](b)\n\nIt sells [things](docs/a%20guide.md#start) to people who want them.\n",
    "docs/a guide.md": "---\ntitle: x\n---\n## Start\nHello.\n",
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["httpx>=1"]\nscripts = {shop = "shop.cli:main"}\n',
    "shop/__init__.py": '"""The shop itself."""\n',
    "shop/cli.py": "from shop import refunds, tax\n\ndef main(): ...\n",
    "shop/refunds.py": '"""Pays money back."""\n\ndef refund_order(order): ...\n',
    "shop/broken.py": b"def good(): ...\n\ndef (caf\xe9:\n",
    "web/[id] #1.rb": "# Shows one product.\nputs 1\n",
}


async def written_at():
    return {title: time for title, time, *_ in await fetch("SELECT title, updated, id FROM page")}


async def test_a_repository_becomes_a_wiki_with_no_model_call(library):
    await library.index(FILES)

    for name, fragment in {
        "shop": "It sells things to people who want them.",
        "shop stack": "Python: 4 files",
        "shop layout": "[[shop/shop|shop/]] (4 files): The shop itself.",
        "shop entry points": "`shop.cli:main` in [[shop/shop/cli.py|",
        "shop build and test": "Check: `sh check.sh`",
        "shop dependencies": "`httpx>=1`",
        "README.md": "[[shop/docs/a guide.md#start|things]]",
        "shop/refunds.py": "`def refund_order(order)` (line 3)",
        "broken.py": "`def good()`",
        "web/[id] #1.rb": "Shows one product.",
    }.items():
        assert fragment in (await library.read(name)).text
    assert "shop/shop/cli.py" in (await library.read("refunds.py")).backlinks
    assert await library.search("refund_order") == ["shop/refunds.py", "shop/cli.py"]
    assert "shop/broken.py" in await library.search("good")
    assert library.crew.model.requests == []


async def test_only_what_changed_is_touched_and_what_a_person_wrote_stays(library):
    await library.index(FILES)
    shown = (await library.read("refunds.py")).text
    await library.save("shop/shop/refunds.py", f"Ask Ann first.\n\n{shown}")
    before = await written_at()

    synced = await library.index({"shop/refunds.py": '"""Pays money back."""\n\ndef repay(): ...\n'})

    assert (synced.read, synced.pages) == (1, 1)
    assert [title for title, time in (await written_at()).items() if before[title] != time] == ["shop/shop/refunds.py"]
    text = (await library.read("refunds.py")).text
    assert text.startswith("Ask Ann first.") and "repay" in text and "refund_order" not in text

    library.crew.repository.git("rm", "-r", "shop/refunds.py", "web")
    await library.index({"shop/tax.py": "", "shop/broken.py": "# @generated\n"})

    importer = (await library.read("cli.py")).text
    assert "[[shop/shop/tax.py|" in importer and "refunds" not in importer
    assert (await library.read("refunds.py")).text == "Ask Ann first."
    assert [await library.find(name) for name in ("shop/web", "broken.py")] == [None, None]
    assert await library.search("repay good") == []
    assert (await library.index()).read == 0


async def test_a_sync_that_was_cut_short_goes_on_where_it_stopped(library):
    library.crew.repository.commit({f"m{n:03}.py": f"import m{n + 1:03}\n" for n in range(120)})

    def die(what, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        await index_acts.index(library.owner, library.workspace, library.home, die)
    synced = await library.index()

    assert (synced.files, synced.read) == (124, 74)
    assert "[[shop/m001.py|" in (await library.read("m000.py")).text
    assert await file_survey.undrawn(library.crew.source) == []


async def test_a_plain_folder_is_followed_outlives_going_missing_and_leaves_with_its_source(library, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "hours.md").write_text("We open at nine.")
    found = await source_inspection.inspect(library.home, folder)
    source = (await source_acts.add_source(library.owner, library.workspace.id, found)).facts
    await library.index()
    await library.save("notes stack", "Only prose.")
    shutil.rmtree(folder)

    shop, notes = await index_acts.index(library.owner, library.workspace, library.home)

    assert not shop.problem and "no folder" in notes.problem
    assert (await library.search("nine"))[0] == "hours.md"
    await source_acts.remove_source(library.owner, source)
    await library.index()
    assert await library.search("nine") == [] and await library.find("hours.md") is None
    assert (await library.read("notes stack")).text == "Only prose."


async def test_no_escape_or_long_name_in_a_file_stops_the_sync(library):
    unrepeating = "".join(hashlib.sha256(bytes([n])).hexdigest() for n in range(100))
    synced = await library.index(
        {
            "package.json": r'{"description": "Sells\u0000 \ud800 hats", "scripts": {"a\u0000": "b"}}',
            "guide.md": "See [this](a%00b.md).",
            "long.js": f'import "./{unrepeating}";\nexport function sell() {{}}\n',
        }
    )

    assert not synced.problem and "hats" in (await library.read("shop")).text
    assert "sell()" in (await library.read("long.js")).text and "See" in (await library.read("guide.md")).text


async def test_following_commits_gives_the_wiki_that_a_look_at_every_file_gives(library):
    async def wiki():
        pages = await fetch("SELECT title, made, links FROM page ORDER BY title")
        return [*map(tuple, pages)], await documents.versions(library.workspace.id, library.crew.source.id)

    await library.index(FILES | {"web/.gitattributes": "made/** linguist-generated\n"})
    for files in (
        {"shop/cli.py": "from shop import refunds, tax\n\ndef run(): ...\n"},
        {"shop/__init__.py": '"""A hat shop."""\n'},
        {"pyproject.toml": '[project]\nname = "shop"\ndependencies = ["rich"]\n'},
        {"shop/tax.py": "", "web/made/api.py": "x = 1\n", "café 1.py": "y = 1\n"},
        {"shop/refunds.py": "x = 1\n" * 90_000},
        {"web/.gitattributes": ""},
    ):
        assert (await library.index(files)).pages > 0
        followed = await wiki()
        await watermark.remove(library.crew.source)
        await fetch("UPDATE source_file SET drawn = false")
        await library.index()
        assert await wiki() == followed


async def test_a_small_change_or_none_lists_no_tree_and_a_new_check_command_is_shown(library, monkeypatch):
    await library.index(FILES)

    with monkeypatch.context() as patch:
        patch.delattr(file_trees.Commit, "files")
        patch.delattr(overviews, "every")
        assert (await library.index()).files == 11
        assert (await library.index({"shop/cli.py": "def run(): ...\n"})).pages == 1

    await library.crew.source.change(check="make test")
    await library.index()
    assert "`make test`" in (await library.read("shop build and test")).text


async def test_the_upgrade_has_files_read_again_that_were_misread_or_skipped(library):
    await library.index({"a.ini": "title=Café crème\n".encode("cp1252"), "b.txt": "Très bien".encode("utf-16")})
    await fetch("UPDATE indexed_document SET text = 'title=Caf\ufffd' WHERE path = 'a.ini'")
    await documents.remove(library.workspace.id, library.crew.source.id, ["b.txt"])
    await fetch("UPDATE source_file SET counts = false WHERE path = 'b.txt'")
    async with transaction() as connection:
        await connection.execute("ALTER TABLE model_call DROP COLUMN estimated")
        await connection.execute(Path(m0020_estimates.__file__).with_suffix(".sql").read_text())
    assert (await library.index()).read == 2
    assert (await library.search("crème"))[0] == "a.ini" and (await library.search("très"))[0] == "b.txt"
