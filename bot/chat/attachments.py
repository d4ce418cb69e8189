"""Brings what came with a message into the workspace's files."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot.chat.platform import Attachment, Platform, Rejected, TryLater
from core.team import files

RETRY_SECONDS = (0.5, 3)
UNHEARD = ("voice note", "video note", "sticker")


@dataclass
class Fetched:
    paths: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """A sentence on each attachment that did not come."""


async def fetch_all(platform: Platform, home: Path, workspace_id: int, attachments: Sequence[Attachment]) -> Fetched:
    fetched = Fetched()
    for each in attachments:
        what = each.name if each.name and each.kind == "document" else f"The {each.kind}"
        if not each.ref or each.kind in UNHEARD:
            fetched.problems.append(f"The {each.kind} did not reach the team, which reads text, images and files.")
        elif each.size > platform.download_limit:
            fetched.problems.append(
                f"{what} is {each.size / 2**20:.0f} MB, and I can take {platform.download_limit / 2**20:.0f} MB on "
                f"{platform.title}, so it did not reach the team. Send a smaller one, or put it in a source."
            )
        elif problem := await _download(
            platform, each, path := files.new_path(home, workspace_id, each.name or each.kind)
        ):
            path.unlink(missing_ok=True)
            fetched.problems.append(f"{what} could not be fetched ({problem.rstrip('.')}): please send it again.")
        else:
            fetched.paths.append(path)
    return fetched


async def _download(platform: Platform, attachment: Attachment, path: Path) -> str:
    """What went wrong, if anything did."""
    for pause in (0, *RETRY_SECONDS):
        await asyncio.sleep(pause)
        try:
            await platform.download(attachment, path)
            return ""
        except TryLater as fault:
            problem = str(fault)
        except Rejected as fault:
            return str(fault)
    return problem
