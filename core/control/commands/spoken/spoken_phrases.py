"""The ways of saying each spoken command that takes no argument."""

import itertools
import re
from functools import cache

from core.base.speech.sounds import likeness, outline

_SHOW = "(|show me|show|give me|tell me|read me|read|send me|what is|whats) (|the|a|my|todays)"
_ALL = "(|it|work|working|all|all work|the work|everything|everyone|everybody|the team|the crew|all agents)"
_IT = "(|it|that|this|this 1|that 1)"
# One of the choices in each pair of brackets. Numbers are digits, and there are no apostrophes.
_PHRASES = {
    "status": (
        f"{_SHOW} (|current|team) status (|update|report|check)",
        "(whats|what is) (going on|happening)",
        "(hows|how is) (it|everything|the team|the work) (going|doing)",
        "(how are things|how are things going|how are we doing|where are we)",
    ),
    "attention": (
        "(what|who) needs (me|my attention|my approval|attention)",
        "(whats|what is|is anything|is there anything|anything) waiting (|for me|on me)",
        "(|does|do|is there) (anything|anyone|you) (need|needs|that needs) (me|my attention)",
        "(attention|anything for me|what do you need from me)",
    ),
    "digest": (f"{_SHOW} (|daily) digest",),
    "pause": (f"(pause|paused) {_ALL}", "(paws|pours|pores|pose|paus|pauses|hold everything|hold all work)"),
    "resume": (f"(resume|resumed|unpause) {_ALL}", "(resumes|rezoom|re zoom|resoom)"),
    "stop": ("stop (|work|working|all|all work|everything|everyone|everybody|the team|all agents)",),
    "approve": (
        f"(|yes|yeah|yep) (|i) (approve|approved|allow|merge) {_IT}",
        "(|yes) (a prove|a proved|approves|allowed|its approved|thats approved)",
    ),
    "deny": (f"(|no|nope) (|i) (deny|denied|reject|rejected|decline) {_IT}", f"(|no) (dont|do not) allow {_IT}"),
    "yes": ("(yes|yeah|yep|yup|ok|okay|sure)", "(|yes|yeah|sure) (go ahead|do it)"),
    "no": ("(no|nope)", "(|no) (dont|do not) do (it|that)"),
}
_WHEN_PAUSED = ("continue", "go on", "carry on", "keep going")
_BY_SOUND = ("status", "attention", "digest", "pause", "resume")
"""A wrong guess at one of these costs little."""
SHORTEST_OUTLINE = 4
LIKENESS = 84


def command_for(said: str, *, is_paused: bool) -> str:
    if is_paused and said in _WHEN_PAUSED:
        return "resume"
    exact, by_outline = _tables()
    alike = (phrase for phrase in by_outline.get(outline(said), ()) if likeness(said, phrase) >= LIKENESS)
    return exact.get(said) or exact.get(next(alike, ""), "")


@cache
def _tables() -> tuple[dict[str, str], dict[str, list[str]]]:
    exact = {each: name for name, patterns in _PHRASES.items() for pattern in patterns for each in _spelled(pattern)}
    by_outline: dict[str, list[str]] = {}
    for phrase, name in exact.items():
        if name in _BY_SOUND and len(sound := outline(phrase)) >= SHORTEST_OUTLINE:
            by_outline.setdefault(sound, []).append(phrase)
    return exact, by_outline


def _spelled(pattern: str) -> list[str]:
    choices = (part.split("|") for part in re.split(r"[()]", pattern))
    return [" ".join(" ".join(chosen).split()) for chosen in itertools.product(*choices)]
