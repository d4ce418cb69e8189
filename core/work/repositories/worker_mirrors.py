"""A worker's copy of a source. Commits reach it from the main machine's mirror, as bundles."""

import asyncio
import secrets
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from core.base.jobs import errands
from core.base.store.presence_connection import is_up
from core.base.system import worker_home
from core.base.system.git import Repository
from core.team.workspace.sources import Source
from core.work.repositories import folders, mirror_tags, mirrors
from core.work.repositories.mirrors import TARGET

MODULES = "refs/pocketcrew/modules"

_locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
_shown: dict[Path, str] = {}


async def refresh(home: Path, source: Source) -> None:
    """Bring the reading copy up to date, on whichever machine this is."""
    if not worker_home.worker_of(home):
        if source.branch:
            await mirrors.refresh_reading_copy(home, source)
        return
    folder = folders.reading_copy(home, source)
    if folder.exists() and not await is_up():
        return
    async with _locks[folder]:
        if (tip := await bring(home, source)) != _shown.get(folder):
            await mirrors.show(home, source, tip, folder)
            _shown[folder] = tip


async def bring(home: Path, source: Source, wanted: Sequence[str] = ()) -> str:
    """On a worker: get the target branch, and those of `wanted` that are commits. Returns the branch's tip."""
    mirror = mirrors.mirror_of(home, source)
    async with _locks[mirror.path]:
        had = mirrors.tip_on_disk(mirror)
        lacking = sorted(set(wanted) - set(await _commits_among(mirror, wanted) if had else ()))
        with tempfile.NamedTemporaryFile(dir=home) as bundle:
            sent = await errands.ask("commits", into=Path(bundle.name), source=source.id, had=had, wanted=lacking)
            if sent["tip"] == had and not lacking:
                return had
            await mirrors.begin_mirror(mirror, sent["tip"])
            if sent["shallow"]:
                (mirror.path / "shallow").write_text(sent["shallow"])
            if Path(bundle.name).stat().st_size:
                await mirror.run("bundle", "unbundle", bundle.name)
        await mirror_tags.adopt(mirror, sent.get("tags", []))
        refs = {f"{MODULES}/{link}": link for link in sent["modules"]} | {TARGET: sent["tip"]}
        for ref, commit in refs.items():
            (mirror.path / f"{ref}.lock").unlink(missing_ok=True)  # only a kill can have left it
            await mirror.run("update-ref", ref, commit)
        return str(sent["tip"])


async def pack(home: Path, bundle: Path, source: int, had: str, wanted: list[str]) -> dict[str, Any]:
    """On the main machine: the answer to `bring`."""
    mirror = mirrors.mirror_of(home, found := await Source.get(source))
    await (mirrors.refresh_reading_copy(home, found) if found.branch else mirrors.sync(home, found))
    if (tip := mirrors.tip_on_disk(mirror)) == had and not wanted:
        return {"tip": tip}
    heads, known = await _commits_among(mirror, [tip, *wanted]), await _commits_among(mirror, [had])
    modules, known_modules = await _modules_of(home, found, heads), await _modules_of(home, found, known)
    tags = await mirror_tags.listing(mirror, f"--merged={tip}") if mirror_tags.brought(mirror.path) else []
    tagged = {line.split()[0] for line in tags} - set(heads)
    await _bundle(mirror, bundle, [*heads, *modules, *tagged], [*known, *known_modules])
    shallow = mirror.path / "shallow"
    return {"tip": tip, "modules": modules, "tags": tags, "shallow": shallow.read_text() if shallow.exists() else ""}


async def _modules_of(home: Path, source: Source, commits: list[str]) -> list[str]:
    return sorted({link for each in commits for link in (await mirrors.submodules_of(home, source, each)).values()})


async def _bundle(mirror: Repository, path: Path, heads: list[str], known: list[str]) -> None:
    """Git bundles only refs, and refuses to bundle nothing."""
    if not await mirror.run("rev-list", "-1", *heads, "--not", *known):
        return
    folder = f"refs/pocketcrew/sending/{secrets.token_hex(8)}"
    refs = {f"{folder}/{head}": head for head in heads}
    await mirror.run("update-ref", "--stdin", stdin="".join(f"create {ref} {head}\n" for ref, head in refs.items()))
    try:
        await mirror.run("bundle", "create", "--quiet", str(path), *refs, "--not", *known)
    finally:
        await folders.remove(mirror.path / folder)


async def _commits_among(mirror: Repository, names: Sequence[str]) -> list[str]:
    listing = "".join(f"{name}\n" for name in set(names) if name.isalnum())
    lines = (await mirror.run("cat-file", "--batch-check", stdin=listing)).splitlines() if listing else []
    return [words[0] for words in map(str.split, lines) if words[1] == "commit"]
