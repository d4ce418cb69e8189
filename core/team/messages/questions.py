"""Question cards: one to four questions, shown one at a time. These are pure rules."""

from dataclasses import replace

from core.base.system.text_length import one_line
from core.team.messages.cards import TICKED, UNTICKED, Card, Form, Option, Question

LONGEST_RECALLED = 150

IN_OWN_WORDS = Option("answer", "Answer in your own words", "Answered", needs_words="What is your answer?")
_DONE = "done"


def card_for(form: Form) -> Card:
    """The current question, under the answers so far."""
    count = f" ({len(form.answers) + 1} of {len(form.questions)})" if len(form.questions) > 1 else ""
    so_far = [f"✓ {_short(asked.text)} → {_short(answer)}" for asked, answer in answered(form)]
    hint = "Tick all that apply, then press Done." if form.current.multiple else ""
    text = "\n\n".join(filter(None, ["\n".join(so_far), form.current.text, hint]))
    return Card(f"{form.asker} asks{count}", (*_buttons(form), IN_OWN_WORDS), text, on_reply=IN_OWN_WORDS, form=form)


def after(form: Form, key: str, words: str) -> Form:
    """The form once the option with that key is chosen. Words always complete the current question."""
    labels = form.current.options
    pressed = {label for number, label in enumerate(labels, 1) if key == _key(number)}
    ticked = tuple(label for label in labels if (label in form.ticked) != (label in pressed))
    if form.current.multiple and pressed and not words:
        return replace(form, ticked=ticked)
    answer = "\n".join(filter(None, [*ticked, words])) or "None of these"
    return replace(form, answers=(*form.answers, answer), ticked=())


def answered(form: Form) -> list[tuple[Question, str]]:
    return list(zip(form.questions, form.answers, strict=False))


def _buttons(form: Form) -> list[Option]:
    numbered = list(enumerate(form.current.options, 1))
    if not form.current.multiple:
        return [Option(_key(number), label, f"“{label}” chosen") for number, label in numbered]
    boxes = [
        Option(_key(number), f"{TICKED} {label}", f"“{label}” unticked")
        if label in form.ticked
        else Option(_key(number), f"{UNTICKED} {label}", f"“{label}” ticked")
        for number, label in numbered
    ]
    chosen = ", ".join(f"“{label}”" for label in form.ticked) or "None"
    return [*boxes, Option(_DONE, "Done", f"{chosen} chosen")]


def _key(number: int) -> str:
    return f"option {number}"


def _short(text: str) -> str:
    return one_line(text.replace("\n", " · "), LONGEST_RECALLED)
