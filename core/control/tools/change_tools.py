"""Reading any issue's change, for managers and scouts, who have no checkout of it."""

import asyncio
import tempfile
from pathlib import Path

from core.base.edits.documents import Document
from core.base.edits.folder import LARGEST_FILE
from core.base.system import patch_pieces
from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_files import NotText
from core.base.system.text_length import clip
from core.control.tools import file_tools
from core.control.tools.arguments import Number, OptionalNumber
from core.control.tools.tool import ToolUse
from core.work.checkouts import worker_loans
from core.work.checkouts.clones import Clone
from core.work.delivery import changes
from core.work.issues import issues
from core.work.repositories import mirrors

LONGEST_DIFF = 30_000
LONGEST_LIST = 4000


async def read_change(
    use: ToolUse, issue: Number, path: str = "", whole: bool | None = None, start_line: OptionalNumber = None
) -> str:
    """An issue's diff, merged or not, or that of one `path`. With `whole`, that file as the change leaves it."""
    found = await issues.numbered(use.context.workspace, issue)
    if not (found.source and found.is_built_on):
        raise Refusal(f"Nothing has been built for #{found.number} ({issues.progress(found)}).")
    clone = await Clone.of(use.context.machine, found)
    mirror, path = mirrors.mirror_of(clone.machine.settings.home, clone.source), path.strip().removeprefix("./")
    base, tree, state = await _work_of(clone, mirror)
    patch = ""
    if not (whole and path):
        pieces = patch_pieces.read(mirror, *changes.PATCH, base, tree, "--", *filter(None, [path]))
        patch = await patch_pieces.joined(pieces, LONGEST_DIFF)
    if path and not patch:
        return await _file(use, mirror, tree, path, start_line)
    listed = "" if path else clip(await mirror.run("diff", "--numstat", "--find-renames", base, tree), LONGEST_LIST)
    return well_formed("\n\n".join(filter(None, [f"{found.label}, {state}.", listed, patch or "It changes nothing."])))


async def _work_of(clone: Clone, mirror: Repository) -> tuple[str, str, str]:
    """What the change stands on, what it makes of that, and in words which version that is."""
    issue = clone.issue
    if issue.step == "building" and issue.base and clone.folder.exists():
        async with worker_loans.up_to_date(clone):
            with tempfile.TemporaryDirectory(dir=clone.folder.parent) as folder:
                snapshot = await clone.snapshot(bundle := Path(folder, "work.bundle"))
                await mirror.run("bundle", "unbundle", str(bundle))
        return issue.base, await clone.tree_of(snapshot), "as its builder has it now, not yet submitted"
    kept = await mirror.resolve(f"refs/heads/{clone.branch}") if issue.status == "cancelled" else ""
    if commit := kept or issue.commit:
        return f"{commit}^", commit, f"{issues.progress(issue)}, commit {commit[:10]}"
    raise Refusal(f"#{issue.number} has no change to read ({issues.progress(issue)}).")


async def _file(use: ToolUse, mirror: Repository, tree: str, path: str, start_line: int | None) -> str:
    entries = await mirror.names("ls-tree", "-z", "--long", tree, "--", path.rstrip("/"))
    if not entries:
        raise Refusal(f"There is no {path} once that change is made. Paths start at the repository's root.")
    _, kind, name, size = entries[0].partition("\t")[0].split()
    if kind == "tree":
        return well_formed(clip("\n".join(await mirror.names("ls-tree", "-z", "--name-only", name)), LONGEST_DIFF))
    if kind != "blob" or int(size) > LARGEST_FILE:
        raise Refusal(f"{path} is a submodule, or too large to read.")
    pieces = [piece async for piece in mirror.pieces("cat-file", "blob", name)]
    try:
        document = await asyncio.to_thread(Document.of, "".join(pieces).encode(errors="surrogateescape"))
    except NotText:
        raise Refusal(f"{path} is not a text file.") from None
    return file_tools.numbered_page(use.context, document, max(start_line or 1, 1))
