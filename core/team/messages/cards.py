"""A card: an ask as data, to be drawn the same way everywhere. All of its text is plain text."""

import dataclasses
import json
from dataclasses import dataclass

from pydantic import TypeAdapter

from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_length import one_line

TICKED, UNTICKED = "☑", "☐"
LONGEST_SUBJECT = 100


@dataclass(frozen=True)
class Option:
    key: str
    label: str
    chosen: str = ""
    """What the card says afterwards, as in "Allowed". An option without it shows something and decides nothing."""
    needs_words: str = ""
    """The question to put to whoever chooses it."""
    also_yes: bool = False


@dataclass(frozen=True)
class Question:
    text: str
    options: tuple[str, ...] = ()
    multiple: bool = False


@dataclass(frozen=True)
class Form:
    """What a question card asks, and how far the answering has come."""

    asker: str
    questions: tuple[Question, ...]
    answers: tuple[str, ...] = ()
    ticked: tuple[str, ...] = ()

    @property
    def is_complete(self) -> bool:
        return len(self.answers) == len(self.questions)

    @property
    def current(self) -> Question:
        return self.questions[len(self.answers)]


@dataclass(frozen=True)
class Card:
    title: str
    options: tuple[Option, ...]
    """The first is the yes."""
    text: str = ""
    code: str = ""
    """Shown exactly, never reformatted."""
    on_reply: Option | None = None
    """What a typed reply to the card means."""
    form: Form | None = None
    line: str = ""
    """How another card names it, if one tap there may approve this too."""
    names: tuple[int, ...] = ()
    """The asks that it names so."""

    @property
    def in_brief(self) -> str:
        """For a list, where "backend asks" alone would tell nothing."""
        subject = self.form.current.text if self.form and not self.form.is_complete else ""
        return f"{self.title}: {one_line(subject, LONGEST_SUBJECT)}" if subject else self.title

    def option(self, choice: str) -> Option:
        """By its label, key or number; "yes" is the first, and "reply" what a typed reply means."""
        wanted = _simplified(choice)
        names = [(option, (option.key, option.label)) for option in self.options]
        numbers = [(option, (str(number),)) for number, option in enumerate(self.options, 1)]
        words = [(self.options[0], ("yes",)), *([(self.on_reply, ("reply",))] if self.on_reply else [])]
        for option, spellings in [*names, *numbers, *words]:
            if wanted in map(_simplified, spellings):
                return option
        labels = ", ".join(option.label for option in self.options)
        raise Refusal(f"{choice[:80]!r} is not one of this ask's answers: {labels}.")

    def dump(self) -> str:
        return well_formed(json.dumps(dataclasses.asdict(self), ensure_ascii=False))

    @staticmethod
    def load(text: str) -> "Card":
        return _CARD.validate_json(text)


def _simplified(text: str) -> str:
    return " ".join(text.lstrip(TICKED + UNTICKED).casefold().replace("_", " ").replace("-", " ").split()) or text


_CARD = TypeAdapter(Card)
