"""How each person speaks, and whether and how they want to be answered aloud."""

from datetime import timedelta

from piccolo.columns import Boolean, Text, Timestamptz

from core.base.speech.speaker import Voice
from core.base.store.database import fetch
from core.base.store.rows import Row, link, now, optional
from core.team.workspace.people import Person

CONVERSATION_LASTS = timedelta(minutes=10)


class VoiceChoice(Row):
    person = link(Person)
    mode = Text(default="off")
    """Or "spoken", for when they have spoken, or "always"."""
    on_device = Boolean()
    online_name = Text()
    device_name = Text()
    language = Text()
    """The one that they last clearly spoke."""
    language_fixed = Boolean()
    """Whether they chose it, so that no other is considered."""
    offered = Boolean()
    spoke = optional(Timestamptz)
    """When their latest message came, if that was spoken."""

    rules = (
        "CREATE UNIQUE INDEX voice_choice_once ON voice_choice (person)",
        "ALTER TABLE voice_choice ADD CONSTRAINT known_mode CHECK (mode IN ('off', 'spoken', 'always'))",
    )

    @property
    def voice(self) -> Voice:
        return Voice(not self.on_device, self.device_name if self.on_device else self.online_name, self.language)

    def hears(self, *, is_answer: bool) -> bool:
        """What is no answer to their latest message is spoken to those who spoke only while the conversation lasts."""
        has_spoken = self.spoke and (is_answer or now() - self.spoke < CONVERSATION_LASTS)
        return self.mode == "always" or bool(self.mode == "spoken" and has_spoken)


async def of(person_id: int) -> VoiceChoice:
    sql = "INSERT INTO voice_choice (person) VALUES ($1) ON CONFLICT (person) DO UPDATE SET person = $1 RETURNING *"
    (choice,) = await VoiceChoice.query(sql, person_id)
    return choice


async def listening(person_id: int) -> VoiceChoice | None:
    """Their choice, if they have turned speech on."""
    return await VoiceChoice.first("SELECT * FROM voice_choice WHERE person = $1 AND mode <> 'off'", person_id)


async def note_spoken(person_id: int, language: str) -> VoiceChoice:
    """`language` is empty if the note did not show it clearly."""
    choice = await of(person_id)
    await choice.change(spoke=now(), language=choice.language if choice.language_fixed else language or choice.language)
    return choice


async def note_typed(person_id: int) -> None:
    await fetch("UPDATE voice_choice SET spoke = NULL WHERE person = $1 AND spoke IS NOT NULL", person_id)
