"""Whether two issues say the same. A doubt counts as no, since a twin does less harm than a lost request."""

import hashlib
import re
import unicodedata

from core.base.search import words

LEAST_SHARED = 0.2
FEW_TERMS = 3

_IDLE = frozenset({"a", "an", "the", "please", "is", "are", "was", "were", "do", "does", "did"})
_NOT = re.compile(r"\b(?:can['’]?t|cannot)\b|(?<=[a-z])n['’]t\b", re.IGNORECASE)
_PUNCTUATION = r"\s!-/:-@\[-`{-~¡«»¿\u2010-\u2027、。"
# Some signs tell things apart: C, C++ and C#; 1.5 and 15; 1 and -1; < and >.
_TOKEN = re.compile(rf"(?:(?<!\S)(?:--?|\.)(?=\w))?[^{_PUNCTUATION}]+(?:(?<=\d)[.,:]\d+)*|!=|[<>=+#%$&|~^@]")
_ENDING = re.compile(r"(?:ie[sd]|ed|ing|[esy]){1,3}$")
_DOUBLED = re.compile(r"(.)\1$")


def gist(text: str) -> list[str]:
    """Its words in their order, less case, punctuation, articles, plurals and tenses."""
    text = _NOT.sub(lambda found: "can not" if found[0][0] in "cC" else " not", unicodedata.normalize("NFKC", text))
    tokens = _TOKEN.findall(text)
    is_shouted = text.isupper()
    # The A of "plan A" is a name.
    kept = (
        each.casefold()
        for at, each in enumerate(tokens)
        if each.casefold() not in _IDLE or at == len(tokens) - 1 or (each == "A" and at and not is_shouted)
    )
    return [_root(each) for each in kept] or text.split()


def key(title: str) -> str:
    return hashlib.sha256(" ".join(gist(title)).encode(errors="replace")).hexdigest()[:32]


def are_at_odds(title: str, one: str, other: str) -> bool:
    """Whether two descriptions under one title, such as "Fix the crash", are about different things."""
    first, second = (words.asked(text).keys() - words.asked(title).keys() for text in (one, other))
    fewest = min(len(first), len(second))
    return fewest >= FEW_TERMS and len(first & second) < LEAST_SHARED * fewest


def overlap(one: str, other: str) -> float:
    """The share of their terms that two titles have in common."""
    first, second = words.asked(one).keys(), words.asked(other).keys()
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _root(word: str) -> str:
    """The stem alone would make one of "general" and "generation", and the ending alone one of "new" and "news"."""
    if not (word.isascii() and word.isalpha()):
        return word
    return (words.stem(word) if len(word) > 3 else word) + " " + _DOUBLED.sub(r"\1", _ENDING.sub("", word))
