"""Cuts text into terms: the parts of identifiers, stems of words, and pairs of characters where there are no spaces."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from snowballstemmer import stemmer

LONGEST_WORD = 64

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul. Korean has spaces, but its particles join the word before them.
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
_VOWEL_SIGNS = "\u0900-\u0963\u0970-\u0df3"  # of India's scripts, which \w leaves out
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f]")
_RUN = re.compile(f"([{_UNSPACED}]+)")
_WORD = re.compile(rf"[\w{_VOWEL_SIGNS}]+")
_JOINT = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=[0-9])")
_LANGUAGES = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi", "TAMIL": "tamil"}

_FILLERS = """a about an and are as at be been being but by can could did do does for from had has have how i if in into
    is it its me my of on or our please s should so t than that the their them then there these they this those to us
    was we were what when where which who why will with would you your"""
FILLERS = frozenset(_FILLERS.split())


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def words(text: str) -> list[str]:
    """As they are written, less their accents. A run of an unspaced script counts as one."""
    if text.isascii():
        return _WORD.findall(text)
    pieces = _RUN.split(unaccented(text))
    return [word for piece in pieces for word in ([piece] if _RUN.match(piece) else _WORD.findall(piece))]


def parts(word: str) -> list[str]:
    """`parseHTTPHeader_v2` is parse, http, header and v2."""
    return [part.casefold() for part in _JOINT.split(word) if part]


def spelled_out(text: str) -> str:
    """Identifiers and paths as plain words, for a model that was trained on prose."""
    return " ".join(part for word in words(text) for part in parts(word))


@lru_cache(maxsize=2**12)
def stem(word: str) -> str:
    script = unicodedata.name(word[0], "").partition(" ")[0]
    return str(stemmer(_LANGUAGES.get(script, "english")).stemWord(word))  # one cannot be shared between threads


@lru_cache(maxsize=2**14)
def terms_of(word: str) -> tuple[str, ...]:
    """An identifier also counts whole, so that `refund_order` finds `refundOrder` before "order a refund"."""
    if _RUN.match(word):
        return (*word, *(word[at : at + 2] for at in range(len(word) - 1)))
    pieces = parts(word) if len(word) <= LONGEST_WORD else []
    return tuple(map(stem, [*pieces, "".join(pieces)] if len(pieces) > 1 else pieces))


def count(text: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for word, times in Counter(words(text)).items():
        for term in terms_of(word):
            counts[term] += times
    return counts


def asked(text: str) -> Counter[str]:
    """The terms of a question. "How" and "does" are rare in code, and would otherwise pass for telling."""
    return count(" ".join(word for word in words(text) if word.casefold() not in FILLERS)) or count(text)
