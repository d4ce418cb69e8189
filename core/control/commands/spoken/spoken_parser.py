"""Tells a spoken command from a sentence. Only the whole of what was said can be a command. These are pure rules."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.base.speech.sounds import LIKE_NUMBERS, WORD, fit, names_like, words_of
from core.control.commands.spoken import spoken_phrases
from core.team.messages.cards import Card, Option

VERDICTS = ("approve", "deny", "yes", "no", "option")
AGENT_LIKENESS, WORKSPACE_LIKENESS = 88, 80
FEWEST_WORDS_OF_A_REASON = 4

_LEAD = r"(?:ok|okay|hey|hi|um|uh|er|oh|so|well|alright|all right|now|please|just|lets|(?:can|could|would|will) you)"
_TAIL = r"(?:please|right now|for now|now|thanks|thank you)"
_POLITE = re.compile(rf"(?:{_LEAD} )*(.+?)(?: {_TAIL})*")
_TWICE = re.compile(r"(.+?)(?: \1)+")
_OPTION = re.compile(r"(?:(?:choose|pick|take|select|go with) )?(?:the )?(?:(?:option|options|number|choice) )+(\w+)")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
_ORDINAL = re.compile(rf"(?:(?:choose|pick|take|go with) )?(?:the )?({'|'.join(_ORDINALS)}) (?:option|choice|1)")
_STEERING = {
    "stop": ("stop", "stopped", "stops", "halt", "interrupt"),
    "pause": ("pause", "paused", "paws"),
    "resume": ("resume", "resumed", "unpause"),
}
_STEER = re.compile(r"(\w+) (?:the )?(.+)")
_ASKS_IF_DONE = re.compile(r"\W*(?:paused|resumed|stopped)\b.*\?\s*", re.IGNORECASE)
_YES = r"(?:yes|yeah|yep|yup|sure)"
_LIKE_APPROVE = re.compile(r"(?:i |a )?\w*proved?(?: it| that| this)?")
_SWITCH = re.compile(r"(?:switch|switched|change|go)(?: over| back)? (?:to|2|too) (?:the )?(.+)")
_TELL = re.compile(rf"(?:{_LEAD} )*tell (?:the )?(.+)")
_WORKSPACE = re.compile(r"\bwork ?space\b")
_LINK = re.compile(r"^[\s,.:;!–—-]*(?:(?:to|that)\b[\s,]*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Spoken:
    name: str
    """A typed command's, one of `VERDICTS`, or "tell"."""
    argument: str = ""
    message: str = ""
    """What to tell the agent."""


@dataclass(frozen=True)
class Names:
    agents: Sequence[str] = ()
    workspaces: Sequence[str] = ()
    is_paused: bool = False
    """Unless it is, "continue" is meant for an agent."""


def recognise(text: str, names: Names) -> Spoken | None:
    if told := _tell(text, names.agents):
        return told
    if not (said := _gist(text)) or _ASKS_IF_DONE.fullmatch(text):
        return None
    if name := spoken_phrases.command_for(said, is_paused=names.is_paused):
        return None if name in ("approve", "yes") and text.rstrip().endswith("?") else Spoken(name)
    return _option(said) or _steer(said, names.agents) or _switch(said, names.workspaces)


def option_for(card: Card, text: str, spoken: Spoken | None) -> Option | None:
    """What a note that replies to `card` chooses. On a question, yes is a word like any other, not its first option."""
    if option := _labelled(card, text):
        return option
    if spoken and spoken.name == "option":
        return next((each for number, each in enumerate(card.options, 1) if str(number) == spoken.argument), None)
    if spoken and spoken.name in VERDICTS and not takes_words(card):
        if spoken.name in ("approve", "yes"):
            return card.options[0]
        option = next((each for each in reversed(card.options[1:]) if each.chosen and not each.also_yes), None)
        return None if option and option.key == "drop" else option  # cancelling an issue takes more than a no
    return None


def takes_words(card: Card) -> bool:
    """Whether it asks for an answer and not for a verdict: a question does, and a card with a single button."""
    return bool(card.form) or len(card.options) == 1


def is_no_objection(text: str) -> bool:
    """Too short to be a reason, or a yes with no "but". Taken as words, it would deny or send work back."""
    return len(words_of(text)) < FEWEST_WORDS_OF_A_REASON or is_a_bare_yes(text)


def is_a_bare_yes(text: str) -> bool:
    """With no "but", and no question."""
    words = words_of(text)
    return bool(words and re.fullmatch(_YES, words[0])) and "but" not in words and not text.rstrip().endswith("?")


def sounds_like_approve(text: str) -> bool:
    """As "Improve it" does, which names no wish, and may be a mishearing. It approves nothing either."""
    return bool(_LIKE_APPROVE.fullmatch(_gist(text))) and not text.rstrip().endswith("?")


def _labelled(card: Card, text: str) -> Option | None:
    """Labels may differ only in what counts as politeness, as "Ship" and "Ship now" do, or in their symbols."""
    if text.rstrip().endswith("?") or not (said := _gist(text)):
        return None
    exact = [each for each in card.options if words_of(each.label) == words_of(text)]
    found = exact or [each for each in card.options if _gist(each.label) == said]
    if not (found or takes_words(card)):
        verb = re.sub(rf"^(?:{_YES} )?(?:go ahead and )?| (?:it|that|this|them)$", "", said)
        found = [each for each in card.options if _gist(each.label) == verb]
    return found[0] if len(found) == 1 else None


def _gist(text: str) -> str:
    """Without politeness and repetition; empty for what is too long to be a command."""
    words = words_of(text)
    polite = _POLITE.fullmatch(" ".join(words)) if len(words) <= 20 else None
    said = polite[1] if polite else ""
    return twice[1] if (twice := _TWICE.fullmatch(said)) else said


def _option(said: str) -> Spoken | None:
    if match := _ORDINAL.fullmatch(said):
        return Spoken("option", str(_ORDINALS.index(match[1]) + 1))
    number = LIKE_NUMBERS.get(match[1], match[1]) if (match := _OPTION.fullmatch(said)) else ""
    return Spoken("option", number) if number.isdigit() else None


def _steer(said: str, agents: Sequence[str]) -> Spoken | None:
    """A name that fits several, or a number that nobody has, is passed on for the command to refuse."""
    match = _STEER.fullmatch(said)
    if not (match and (name := next((each for each, verbs in _STEERING.items() if match[1] in verbs), ""))):
        return None
    *stem, last = match[2].split()
    heard = [*stem, LIKE_NUMBERS.get(last, last)]
    if len(found := names_like(heard, agents, AGENT_LIKENESS)) == 1:
        return Spoken(name, found[0])
    is_a_name = found or (heard[-1].isdigit() and stem and names_like(stem, agents, AGENT_LIKENESS))
    return Spoken(name, "-".join(heard)) if is_a_name else None


def _switch(said: str, workspaces: Sequence[str]) -> Spoken | None:
    if not (match := _SWITCH.fullmatch(" ".join(_WORKSPACE.sub("", said).split()))):
        return None
    found = names_like(match[1].split(), workspaces, WORKSPACE_LIKENESS)
    return Spoken("workspace", found[0]) if len(found) == 1 else None


def _tell(text: str, agents: Sequence[str]) -> Spoken | None:
    """The name ends where it fits best, and what follows it is kept as it was transcribed."""
    readings = [
        (fit(heard, found[0]), -len(rest), found[0], rest)
        for heard, rest in _addressees(text)
        if len(found := names_like(heard, agents, AGENT_LIKENESS)) == 1
    ]
    if not readings:
        return None
    *_, name, rest = max(readings)
    return Spoken("tell", name, message) if words_of(message := _LINK.sub("", rest).strip()) else None


def _addressees(text: str) -> Iterator[tuple[list[str], str]]:
    """Each way of parting what follows "tell" into a name and the rest. A number stays with the name."""
    for word in WORD.finditer(text[:120]):
        opening, rest = _TELL.fullmatch(" ".join(words_of(text[: word.end()]))), text[word.end() :]
        if not opening or any(map(str.isdigit, words_of(rest)[:1])):
            continue
        *stem, last = opening[1].split()
        if last in LIKE_NUMBERS and re.match(r",| (?:to|that)\b", rest):
            last = LIKE_NUMBERS[last]
        if not (last.isalpha() and stem and stem[-1].isdigit()):
            yield [*stem, last], rest
