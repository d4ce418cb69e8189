"""What is yet to be spoken. Its text is in the outbox already, so that arrives first, whatever becomes of this."""

from piccolo.columns import BigInt, Text

from core.base.speech.speakable import speakable
from core.base.store.database import fetch
from core.base.store.rows import Row, link, optional
from core.team.workspace import voice_choices
from core.team.workspace.people import Person


class Utterance(Row):
    platform = Text()
    chat = Text()
    person = link(Person)
    text = Text()
    author = Text()
    workspace = optional(BigInt)


async def put(
    platform: str, chat: str, person_id: int, markdown: str, *, is_answer: bool | None, **about: object
) -> None:
    """If that person wants to hear it. With `is_answer` None, anyone does who has speech on."""
    choice = await voice_choices.listening(person_id)
    if choice and (is_answer is None or choice.hears(is_answer=is_answer)) and (text := speakable(markdown)):
        await Utterance.add(platform=platform, chat=chat, person=person_id, text=text, **about)


async def next_in(platform: str, chat: str) -> Utterance | None:
    return await Utterance.first(
        "SELECT * FROM utterance WHERE (platform, chat) = ($1, $2) ORDER BY id", platform, chat
    )


async def remove(utterance: Utterance) -> None:
    await fetch("DELETE FROM utterance WHERE id = $1", utterance.id)
