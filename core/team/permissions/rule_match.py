"""Whether a rule for the first words of a command bears on a command line. These are pure rules."""

import re
import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

from core.base.system.refusal import Refusal

LONGEST_RULE = 500
MOST_STARTS = 200
# Words that the shell takes as they stand, globs aside. Anything else can hide a second command.
_WORD = r"""(?:[\w@%+=:,./*?~^\[\]-]|'[^']*'|"[^"$`\\]*")++"""
_HARMLESS = r"(?:2>&1|[12]?> ?/dev/null)(?![^\s;&|])"
_TOKEN = re.compile(rf"[ \t]*+(?:{_HARMLESS}|(?P<word>{_WORD})|(?P<next>&&|\|\||[;|\n])|\Z)")
_BREAKS = re.compile(r"[;&|\n(){}`]")
_ASSIGNMENT = re.compile(r"\w+=.*")
_WRAPPERS = {
    *("sudo", "env", "command", "builtin", "exec", "eval", "nohup", "time", "timeout", "nice", "xargs", "sh", "bash"),
    *("if", "then", "elif", "else", "while", "until", "do", "!"),
}


def valid_rule(text: str) -> str:
    """A `*` at the end says what a rule means anyway."""
    parts = _parts(text.strip().removesuffix(" *")) if len(text) <= LONGEST_RULE else None
    if not parts or len(parts) > 1:
        raise Refusal(f"A rule is the first words of one command, such as `git push`, in {LONGEST_RULE} characters.")
    return shlex.join(parts[0])


def is_covered(line: str, rules: Sequence[str]) -> bool:
    """Every command in it must start with the words of some rule, and it must be plain enough to be sure of that."""
    starts, parts = [shlex.split(rule) for rule in rules], _parts(line)
    return bool(parts) and all(any(words[: len(start)] == start for start in starts) for words in parts or [])


def holds(line: str, rule: str) -> bool:
    """Whether any command in it seems to be that one. This errs towards yes, and a determined disguise gets past."""
    path, *rest = shlex.split(rule)
    program, wanted = PurePosixPath(path).name, " ".join(rest).split()
    for piece in _BREAKS.split(re.sub(r"""\\\n|["'\\]""", "", line)):
        words = [word for word in piece.split() if not _ASSIGNMENT.fullmatch(word)]
        names = [PurePosixPath(word).name for word in words]
        may_start = names if names[:1] and names[0] in _WRAPPERS else names[:1]
        starts = [index for index, name in enumerate(may_start) if name == program]
        if len(starts) > MOST_STARTS or any(_goes_on_with(words[index + 1 :], wanted) for index in starts):
            return True
    return False


def _goes_on_with(arguments: list[str], wanted: list[str]) -> bool:
    """Options may come first, as in `git -C folder push`, and anything may come between the later words."""
    for before, word in zip(["", *arguments], arguments, strict=False):
        if not wanted or word == wanted[0] or wanted[0].startswith("-"):
            break
        if not (word.startswith("-") or before.startswith("-")):
            return False
    return set(wanted) <= set(arguments)


def _parts(line: str) -> list[list[str]] | None:
    """The words of each command in it; None if it does more than run commands one after or into another."""
    parts: list[list[str]] = [[]]
    position = 0
    while position < len(line):
        if not (token := _TOKEN.match(line, position)):
            return None
        position = token.end()
        if token["word"]:
            parts[-1] += shlex.split(token["word"])
        elif token["next"]:
            parts.append([])
    return [words for words in parts if words]
