"""Brings what came with a message into the workspace's files."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot.chat.outgoing import voice_replies
from bot.chat.render.platform import Attachment, Platform, Rejected, Said, TryLater
from core.team.workspace import attachment_files

RETRY_SECONDS = (0.5, 3)
NOTES = ("voice note", "video note")


@dataclass(frozen=True)
class Heard:
    """One recording."""

    kind: str
    is_own: bool
    """Whether it came in the message itself, and not in the one replied to."""
    text: str = ""
    language: str = ""
    """Empty unless it was clear."""
    problem: str = ""

    @property
    def is_note(self) -> bool:
        return self.kind in NOTES


@dataclass
class Fetched:
    files: list[tuple[Attachment, Path]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """A sentence on each attachment that did not come."""
    heard: list[Heard] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        """What the team gets as files."""
        return [path for attachment, path in self.files if attachment.kind not in NOTES]

    @property
    def troubles(self) -> list[str]:
        return self.problems + [each.problem for each in self.heard if each.problem]

    @property
    def transcript(self) -> str:
        return "\n".join(each.text for each in self.heard if each.is_own and each.text)

    @property
    def is_all_unheard(self) -> bool:
        """Whether what came was recordings alone, and none gave a word."""
        own = [each for each in self.heard if each.is_own]
        return bool(own) and not self.transcript and len(self.heard) == len(self.files)

    def own_speech(self, said: Said) -> Heard | None:
        """The recording, if it is the whole message and the sender's own: only that can be a command."""
        return next((each for each in self.heard if each.is_own and each.text and said.is_bare), None)

    def discard_notes(self) -> None:
        for attachment, path in self.files:
            if attachment.kind in NOTES:
                path.unlink(missing_ok=True)


async def fetch_all(platform: Platform, home: Path, workspace_id: int, attachments: Sequence[Attachment]) -> Fetched:
    fetched = Fetched()
    for each in attachments:
        what = each.name if each.name and each.kind == "document" else f"The {each.kind}"
        if not each.ref or each.kind == "sticker":
            fetched.problems.append(
                f"The {each.kind} did not reach the team, which takes text, speech, images and files."
            )
        elif each.size > platform.download_limit:
            fetched.problems.append(
                f"{what} is {each.size / 2**20:.0f} MB, and I can take {platform.download_limit / 2**20:.0f} MB on "
                f"{platform.title}, so it did not reach the team. Send a smaller one, or put it in a source."
            )
        elif problem := await _download(platform, each, path := _new_path(platform, home, workspace_id, each)):
            path.unlink(missing_ok=True)
            fetched.problems.append(f"{what} could not be fetched ({problem.rstrip('.')}): please send it again.")
        else:
            fetched.files.append((each, path))
    return fetched


def _new_path(platform: Platform, home: Path, workspace_id: int, attachment: Attachment) -> Path:
    if attachment.kind in NOTES:
        return voice_replies.new_path(home, platform.name)
    return attachment_files.new_path(home, workspace_id, attachment.name or attachment.kind)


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
