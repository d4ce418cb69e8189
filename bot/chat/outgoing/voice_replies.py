"""Turns utterances into voice notes in the outbox. It has lanes of its own, so no text waits for a voice."""

import secrets
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from pathlib import Path

from bot.chat.outgoing import outbox, places, voice_queue
from bot.chat.outgoing.voice_queue import Utterance
from bot.chat.render.platform import File, Message
from bot.chat.render.rich_text import RichText, defuse, plain
from core.base.speech.speaker import Speaker, Voice
from core.base.store.database import transaction
from core.base.store.rows import now
from core.base.system.logs import explain
from core.base.system.refusal import Refusal
from core.team.workspace import voice_choices

STALE = timedelta(minutes=15)
KEPT_SECONDS = 24 * 3600


def new_path(home: Path, purpose: str = "reply") -> Path:
    """For sound that is passing through, outside the folders that agents can read."""
    (folder := home / "speech").mkdir(exist_ok=True)
    return folder / f"{purpose}-{secrets.token_hex(8)}.ogg"


def forget_notes(home: Path, platform: str) -> None:
    """Those that a kill left behind. They are fetched again."""
    for path in (home / "speech").glob(f"{platform}-*"):
        path.unlink()


def forget_old(home: Path) -> None:
    for path in (home / "speech").glob("*"):
        if time.time() - path.stat().st_mtime > KEPT_SECONDS:
            path.unlink()


class Mouth:
    def __init__(self, speaker: Speaker, platform: str, home: Path, flush: Callable[[], Awaitable[None]]) -> None:
        self._speaker, self._platform, self._home, self._flush = speaker, platform, home, flush
        self._failing: dict[int, Voice] = {}

    async def speak_next(self, chat: str) -> float | None:
        """The choice is read now, so that nothing more is sent out once a person has turned speech off."""
        if (utterance := await voice_queue.next_in(self._platform, chat)) is None:
            return None
        choice = await voice_choices.listening(utterance.person)
        is_wanted = choice and now() - utterance.created < STALE
        messages = await self._messages(utterance, choice.voice) if choice and is_wanted else []
        async with transaction():
            await voice_queue.remove(utterance)
            if await places.current(self._platform, chat):
                await outbox.put(self._platform, chat, messages, author=utterance.author, workspace=utterance.workspace)
        await self._flush()
        return 0

    async def _messages(self, utterance: Utterance, voice: Voice) -> list[Message]:
        """A voice that keeps failing is reported once."""
        try:
            seconds = await self._speaker.speak(utterance.text, voice, path := new_path(self._home))
        except (Refusal, RuntimeError, OSError) as error:
            is_news, self._failing[utterance.person] = self._failing.get(utterance.person) != voice, voice
            news = f"I could not say that aloud. {explain(error)} /voice has the other choices."
            return [Message(defuse(plain(news)), silent=True)] if is_news else []
        self._failing.pop(utterance.person, None)
        return [Message(RichText(), silent=True, file=File("reply.ogg", path, voice_seconds=max(round(seconds), 1)))]
