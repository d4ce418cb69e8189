import asyncio

import psutil
import pytest

from core.base.search import search_processes
from core.base.system.refusal import Refusal
from core.control.actions.admin import source_acts
from core.knowledge.index import documents
from tests.core.knowledge.index.shop import FILES, document, paths, search, stock
from tests.repositories import UserRepository
from tests.waiting import eventually

ABROAD = {
    "退款": ("zh.md", "顾客可以在三十天内申请退款。"),
    "返金について": ("ja.md", "返金は三十日以内に受け付けます。"),
    "환불": ("ko.md", "환불은 30일 이내에 가능합니다."),
    "возвраты денег": ("ru.md", "Возврат денег занимает три дня."),
    "ruckerstattung": ("de.md", "Die Rückerstattung dauert drei Tage."),
    "คืนเงิน": ("th.md", "ลูกค้าสามารถขอคืนเงินได้"),
    "वापसी": ("hi.md", "पैसे की वापसी तीन दिन में होती है।"),
}


async def test_words_find_a_file_once_with_its_line_and_say_that_they_are_alone(crew):
    await stock(crew)
    found = await search(crew, "how do refunds work?")
    assert [(hit.path, hit.line) for hit in found.hits] == [("shop/money.py", 6)]
    assert found.hits[0].snippet.startswith("def issueRefund(order):")
    assert found.note == "By words alone. POCKETCREW_EMBEDDING_MODEL is none."
    assert await paths(crew, "signIn") == ["shop/accounts.py"]
    assert await paths(crew, "zebra") == await paths(crew, "'; -- \0 \ud800 ((") == []
    for text, limit, cause in ((" ", 5, "nothing to search"), ("a", 0, "from 1 to"), ("a", 10**30, "from 1 to")):
        with pytest.raises(Refusal, match=cause):
            await search(crew, text, limit)


async def test_a_task_finds_its_subject_and_tests_come_first_only_when_they_are_named(crew):
    cart = "cart total\n"
    await stock(crew, {"src/cart.py": cart, "tests/cart.py": cart, "src/fix.py": "fix fix\n", "docs/cart.md": cart})
    assert (await paths(crew, "Fix the cart"))[::3] == ["src/cart.py", "src/fix.py"]
    assert (await paths(crew, "test the cart"))[0] == "tests/cart.py"
    assert (await paths(crew, "what is a cart?"))[0] == "docs/cart.md"


async def test_other_languages_are_found_by_words_alone(crew):
    await stock(crew, FILES | {path: f"# 1\n\n{text}" for path, text in ABROAD.values()})
    for question, (path, text) in ABROAD.items():
        best = (await search(crew, question)).hits[0]
        assert (best.path, best.line, best.snippet) == (path, 3, text)


async def test_a_searcher_follows_each_change_and_a_new_one_takes_its_place(crew):
    await stock(crew)
    assert await paths(crew, "courier") == ["docs/shipping.md"]
    changed = document(crew.source.id, "docs/shipping.md", "By pigeon.\0", "2")
    await documents.put(crew.workspace, [changed, changed, document(None, "docs/shipping.md", "Or by courier.")])
    await documents.remove(crew.workspace, crew.source.id, ["shop/money.py"])
    assert await documents.versions(crew.workspace, crew.source.id) == {
        "shop/accounts.py": "1",
        "docs/shipping.md": "2",
    }
    assert await documents.versions(crew.workspace, None) == {"docs/shipping.md": "1"}
    for _ in range(2):
        by_courier, by_pigeon, gone = await asyncio.gather(*(search(crew, x) for x in ("courier", "pigeon", "refund")))
        assert [[hit.kind for hit in each.hits] for each in (by_courier, by_pigeon, gone)] == [["page"], ["doc"], []]
        psutil.Process(search_processes.searcher().pid).kill()
        await eventually(lambda: search_processes.searcher().pid is None)
    await stock(crew)
    assert await paths(crew, "refund") == ["shop/money.py"]


async def test_many_and_large_documents_are_all_indexed(crew):
    await stock(crew, {f"f{n}.py": f"word{n}x " + "filler " * (20_000 if n < 4 else 1) for n in range(620)})
    assert (await paths(crew, "word0x"))[0] == "f0.py"
    assert (await paths(crew, "word619x"))[0] == "f619.py"


async def test_neither_another_workspace_nor_a_removed_source_is_searched(crew, tmp_path):
    await stock(crew)
    other = await source_acts.adopt_folder(
        crew.owner, crew.settings.home, UserRepository(tmp_path / "other").path, None, setup="", check=""
    )
    assert other.workspace != crew.workspace
    await documents.put(other.workspace, [document(other.id, "theirs.py", "refund")])
    assert await paths(crew, "refund") == ["shop/money.py"]
    await crew.source.change(removed=True)
    assert await paths(crew, "refund") == []
