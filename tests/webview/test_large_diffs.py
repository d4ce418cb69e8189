"""A large change is never held whole, and all of it can still be read."""

import tracemalloc

import pytest

from core.base.system.git import GitFailure, Repository
from core.work.delivery import changes
from core.work.repositories import mirrors

LINE = "x" * 49 + "\n"
CHANGES = {
    "one file": {"big.txt": LINE * 200_000},
    "one line": {"big.txt": "é" * 5_000_000 + "\n"},
    "many files": {f"f{number:04}.txt": f"{number} {LINE}" * 300 for number in range(700)},
}


async def submitted(crew, office, files):
    await office.command("/new Large")
    crew.repository.commit(files | {"z.ini": "title=Café crème\n".encode("cp1252")})
    commit = await mirrors.last_seen(crew.settings.home, crew.source)
    await (await office.issue(1)).change(commit=commit, source=crew.source.id)
    return commit


@pytest.mark.parametrize("shape", CHANGES)
async def test_its_page_takes_less_memory_than_it_is_long_and_its_download_is_whole(web, crew, office, shape):
    commit = await submitted(crew, office, CHANGES[shape])
    client, address = await web.program(), f"{web.base}/issues/1/diff"
    assert "Café crème" in (await client.get(address, params={"file": "z.ini"})).text
    tracemalloc.start()
    try:
        page = (await client.get(address)).text
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 6 * 10**6 and f"{len(CHANGES[shape]) + 1} files" in page
    if shape == "many files":
        last = (await client.get(address, params={"skip": 600})).text
        assert "skip=300" in page and "401 more files" in page and "f0300" not in page
        assert "z.ini" in last and "600 xxx" in last and "more file" not in last
    whole = (await client.get(f"{web.api}/issues/1/diff")).text
    assert all(f"+{text}".replace("\n", "\n+")[:-1] in whole for text in list(CHANGES[shape].values())[-3:])
    clipped = await changes.patch(crew.settings.home, crew.source, commit, longest=1000)
    assert len(clipped) <= 1000 and "left out" in clipped and clipped.endswith("Café crème")


async def test_git_ends_when_its_reader_leaves_and_its_failure_is_told(repository):
    repository.commit(CHANGES["one file"])
    pieces = Repository(repository.path).pieces("show")
    assert "big.txt" in await anext(pieces)
    await pieces.aclose()
    with pytest.raises(GitFailure, match="nowhere"):
        [piece async for piece in Repository(repository.path).pieces("show", "nowhere")]
