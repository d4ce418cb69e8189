"""Transcribes the recordings that came with a message. This is slow, and so happens before its transaction."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from bot.chat.incoming.attachments import NOTES, Fetched, Heard
from bot.chat.outgoing import outbox
from bot.chat.render.platform import Attachment, Message, Platform
from bot.chat.render.rich_text import plain
from core.base.speech.transcriber import Hints, Transcriber, download_in_words, heard_nothing
from core.base.store.database import transaction
from core.base.system.logs import explain
from core.base.system.refusal import Refusal

PROGRESS_SECONDS = 2
TYPING_SECONDS = 4
# How the containers of sound begin. It spares other documents the start of a process, which has the last word.
_MAY_BE_SOUND = re.compile(
    rb"OggS|ID3|fLaC|RIFF....WAVE|FORM|caff|#!AMR|\x1aE\xdf\xa3|....ftyp|\xff[\xe0-\xfb]", re.DOTALL
)


def recordings_in(fetched: Fetched) -> list[tuple[Attachment, Path]]:
    return [(each, path) for each, path in fetched.files if each.kind in (*NOTES, "audio file") or _sounds(each, path)]


def _sounds(attachment: Attachment, path: Path) -> bool:
    with path.open("rb") as file:
        return attachment.kind in ("document", "video") and bool(_MAY_BE_SOUND.match(file.read(16)))


class Ear:
    """Listens in one chat. `flush` has what is in the outbox sent."""

    def __init__(
        self, transcriber: Transcriber, platform: Platform, chat: str, flush: Callable[[], Awaitable[None]]
    ) -> None:
        self._transcriber, self._platform, self._chat, self._flush = transcriber, platform, chat, flush
        self._slot, self._next_progress = f"speech model {platform.name} {chat}", 0.0

    async def listen(self, fetched: Fetched, hints: Hints, own: tuple[Attachment, ...]) -> None:
        """Adds to `fetched.heard`. A note is not kept, and any other recording goes on to the team as a file."""
        typing = asyncio.create_task(self._show_typing())
        try:
            for attachment, path in recordings_in(fetched):
                if heard := await self._hear(attachment, path, hints, is_own=attachment in own):
                    fetched.heard.append(heard)
        finally:
            typing.cancel()
            fetched.discard_notes()
        async with transaction():
            await outbox.take_down(self._slot)

    async def _hear(self, attachment: Attachment, path: Path, hints: Hints, *, is_own: bool) -> Heard | None:
        is_declared = attachment.kind in (*NOTES, "audio file")
        kind = attachment.kind if is_declared else "audio file"
        try:
            if not (is_declared or await self._transcriber.is_recording(path)):
                return None
            transcript = await self._transcriber.transcribe(path, hints, self._show_progress)
        except (Refusal, RuntimeError) as error:
            return Heard(kind, is_own, problem=f"I could not transcribe the {kind}. {explain(error)}")
        if not transcript.text:
            advice = "" if kind in NOTES else " The team gets such a file only with a caption."
            return Heard(kind, is_own, problem=heard_nothing(kind) + advice)
        return Heard(kind, is_own, transcript.text, transcript.language if transcript.is_language_sure else "")

    async def _show_progress(self, done: int, total: int) -> None:
        if total >= 10**7 and time.monotonic() >= self._next_progress:  # the small files are counted first
            self._next_progress = time.monotonic() + PROGRESS_SECONDS
            text = f"{download_in_words(done, total)} Your note is kept."
            async with transaction():
                await outbox.show_live(self._platform.name, self._chat, self._slot, Message(plain(text), silent=True))
            await self._flush()

    async def _show_typing(self) -> None:
        while True:
            await self._platform.show_typing(self._chat)
            await asyncio.sleep(TYPING_SECONDS)
