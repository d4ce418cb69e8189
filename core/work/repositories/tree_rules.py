"""What a builder's tree may hold. This is decided in the mirror, where the builder has no say."""

import os

from core.base.system.git import Repository
from core.base.system.refusal import Refusal

MARKER = "^(<{7}|>{7})( |$)"
LFS_POINTER = "^version https://git-lfs"


async def without(mirror: Repository, tree: str, base: str, paths: list[str]) -> str:
    """`tree`, less those of `paths` that it adds to `base`."""
    added = (
        await mirror.names("diff", "-z", "--name-only", "--no-renames", "--diff-filter=A", base, tree) if paths else []
    )
    if not (unwanted := set(paths).intersection(added)):
        return tree
    async with mirror.index_at(tree) as env:
        removals = os.fsencode("".join(f"0 {'0' * len(base)}\t{path}\0" for path in unwanted))
        await mirror.run("update-index", "-z", "--index-info", stdin=removals, env=env)
        return await mirror.run("write-tree", env=env)


async def require_sound(mirror: Repository, base: str, tree: str) -> None:
    touched = await mirror.names("diff", "-z", "--name-only", "--diff-filter=d", f"-G{MARKER}", base, tree)
    if marked := await _holding(mirror, tree, MARKER, touched):
        raise Refusal(f"Conflict markers are still in {', '.join(marked)}. Resolve them, then submit again.")
    raw = await mirror.names("diff", "-z", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=d", base, tree)
    written = {path: facts.split() for facts, path in zip(raw[::2], raw[1::2], strict=True)}
    for path, (_, mode, _, link, _) in written.items():
        if mode == "160000" and not await mirror.resolve(f"{link}^{{commit}}"):
            raise Refusal(
                f"{path} is a repository of its own, at a commit that only you have, so nobody could check it out. "
                "Put it back at the commit that it had, or remove its .git."
            )
    if await _holding(mirror, tree, "filter=lfs", [".gitattributes"]):
        await _require_pointers(mirror, tree, list(written))


async def _require_pointers(mirror: Repository, tree: str, paths: list[str]) -> None:
    async with mirror.index_at(tree) as env:
        listing = os.fsencode("".join(f"{path}\0" for path in paths))
        told = (await mirror.run("check-attr", "--cached", "-z", "--stdin", "filter", stdin=listing, env=env)).split(
            "\0"
        )
    large = [path for path, value in zip(told[::3], told[2::3], strict=False) if value == "lfs"]
    if raw := sorted(set(large) - set(await _holding(mirror, tree, LFS_POINTER, large))):
        raise Refusal(
            f"This repository keeps {', '.join(raw[:10])} in Git LFS, which you cannot write to. Undo that part, and "
            "say in your summary what a person has to add."
        )


async def _holding(mirror: Repository, tree: str, pattern: str, paths: list[str]) -> list[str]:
    found = await mirror.names("grep", "-z", "-l", "-E", pattern, tree, "--", *paths, ok=(0, 1)) if paths else []
    return [name.partition(":")[2] for name in found]
