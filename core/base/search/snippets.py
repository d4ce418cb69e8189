"""Finds the line of a text that best answers a question."""

import itertools
import math
import re
import string
from collections import defaultdict

from core.base.search import words
from core.base.system.text_length import one_line

LONGEST = 200
MOST_TERMS = 24
MOST_PLACES = 200
LINES_SHOWN = 3


def best_line(text: str, question: str, favoured: re.Pattern[str] | None = None) -> int | None:
    """From 1: the line with most of the question's rarer words. A `favoured` one, such as a definition, counts more."""
    plain = words.unaccented(text)
    folded = plain.casefold()
    weights: defaultdict[int, float] = defaultdict(float)
    for term in itertools.islice(words.asked(question), MOST_TERMS):
        lines = _lines_with(plain, folded, term)
        for line in lines:
            weights[line] += 1 + 1 / math.log(len(lines) + 2)
    originals = text.split("\n")
    for line in weights:
        weights[line] *= 1.5 if favoured and favoured.match(originals[line - 1][:LONGEST]) else 1
    return min(weights, key=lambda line: (-weights[line], line), default=None)


def around(text: str, line: int, question: str) -> str:
    """That line and what follows it, or the part of a long line in which the question's words are."""
    shown = text.split("\n", line + LINES_SHOWN)[line - 1 : line - 1 + LINES_SHOWN]
    places = [at for term in words.asked(question) if (at := shown[0].lower().find(_start_of(term))) >= 0]
    start = max(min(places, default=0) - LONGEST // 4, 0) if len(shown[0]) > LONGEST else 0
    return ("…" if start else "") + one_line(" ".join(shown)[start : start + 4 * LONGEST], LONGEST)


def _lines_with(text: str, folded: str, term: str) -> set[int]:
    """Where it begins a word or a part of one: "work" is in `doWork`, and not in "network"."""
    lines, line, last = set(), 1, 0
    for place in itertools.islice(re.finditer(re.escape(_start_of(term)), folded), MOST_PLACES):
        line, last = line + folded.count("\n", last, place.start()), place.start()
        if not (last and folded[last - 1] in string.ascii_lowercase and text[last : last + 1].islower()):
            lines.add(line)
    return lines


def _start_of(term: str) -> str:
    """The stem of "policy" is "polici"."""
    return term.removesuffix("i") if len(term) > 3 else term
