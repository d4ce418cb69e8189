"""Finds the user's own conversations with Claude Code and Codex. Their files are only ever read."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from core.base.engines.user_sessions import claude_files, codex_files
from core.base.engines.user_sessions.transcript import UNREADABLE, Transcript, UserSession
from core.base.system.refusal import Refusal

MOST_FILES = 5_000
MOST_ENTRIES_BEFORE_WORDS = 500
_READERS = {claude_files.PROGRAM: claude_files, codex_files.PROGRAM: codex_files}


def newest_first(is_wanted: Callable[[Path], bool], part_of_id: str = "") -> Iterator[UserSession]:
    """Those that were held in a wanted folder, and in which the person has said something."""
    seen: set[str] = set()
    for changed, program, path in islice(sorted(_files(part_of_id.lower()), reverse=True), MOST_FILES):
        with suppress(*UNREADABLE):
            for folder, words in islice(_READERS[program].beginning(path), MOST_ENTRIES_BEFORE_WORDS):
                if not is_wanted(folder) or _id_of(path) in seen:
                    break
                if words:
                    seen.add(_id_of(path))
                    yield UserSession(program, _id_of(path), path, folder, words, datetime.fromtimestamp(changed, UTC))


def read(session: UserSession) -> Transcript:
    try:
        transcript: Transcript = _READERS[session.program].read(session.path)
    except UNREADABLE as error:
        raise Refusal(
            f"{session.path} cannot be read ({error!r:.100}), perhaps as it is from a newer {session.program}. "
            "Commit the work on a branch, and `pocketcrew adopt` that with --task."
        ) from None
    return transcript


def _files(part_of_id: str) -> Iterator[tuple[float, str, Path]]:
    for program, reader in _READERS.items():
        for path in reader.files():
            if _id_of(path).startswith(part_of_id) or _id_of(path).endswith(part_of_id):
                with suppress(OSError):
                    yield path.stat().st_mtime, program, path


def _id_of(path: Path) -> str:
    """A thread that Codex has rewound goes on in a file whose name has a second id after its own."""
    found = re.search(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", path.stem)
    return found[0] if found else path.stem
