"""What counts in a document, and for how much. docs/benchmarks.md names the repositories that the weights came from."""

import math
import re

from core.base.search.queries import Field, Query
from core.base.search.words import spelled_out, words
from core.knowledge.index import outline

OPENING = 1000
USUAL_SIZE = 5000
"""A large file is changed more often than a small one, but a short page is worth no less than a long one."""

_BODY, _NAME, _OPENING = Field(1, k1=2, b=0.75), Field(0.9, k1=1.2, b=0.75), Field(0.2, k1=1.2, b=0)
_MEANING = (0.25, 0.9)
"""Of the first passage, and of the nearest."""
_OF_ANY_TASK = """add allow avoid bump change chore clean cleanup correct drop feat fix improve make minor missing
    more new refactor remove some support unnecessary unused update use"""
"""They say what to do, and not where."""

_TEST = re.compile(r"(?:^|[/_.-])(?:tests?|spec|__tests__)[/_.-]|Tests?\.")
_ASIDE = re.compile(r"(?:^|/)(?:examples?|samples?|fixtures?|testdata|bench\w*)/")
_LOG = re.compile(r"(?:^|/)(?:change(?:s|log)|history|news|release[-_]?notes)(?:\.(?:md|rst|txt|adoc))?(?:/|$)", re.I)
_QUESTION = re.compile(r"(?:how|why|what|when|which|who|explain)\b|.*[?？]$", re.IGNORECASE)
_HOW_IT_WORKS = re.compile(r"(how .+) works?\W*", re.IGNORECASE)


def fields(kind: str, path: str, title: str, text: str) -> list[str]:
    name = _name(kind, path, title)
    return [f"{name}\n{title}\n{text}", name, text[:OPENING]]


def embedded(kind: str, path: str, title: str, text: str) -> list[str]:
    name = spelled_out(_name(kind, path, title))
    passages = [f"{name}: {spelled_out(passage)}" for _, passage in outline.passages(text)]
    return [passages[0], *passages]


def traits(kind: str, path: str, size: int) -> list[float]:
    """In the order of `_trait_weights`."""
    if kind == "page":
        return [math.log(USUAL_SIZE), 0, 1, 0, 0, 0, 0]
    marks = [bool(pattern.search(path)) for pattern in (_TEST, _ASIDE, _LOG)]
    return [math.log(size + 200), kind == "doc", 0, *marks, math.log1p(path.count("/"))]


def topic(text: str) -> str:
    """Nobody who asks how refunds work is looking for "work"."""
    return asked[1] if (asked := _HOW_IT_WORKS.fullmatch(text)) else text


def query(text: str, limit: int) -> Query:
    meaning = spelled_out(text) or text
    weighed = _BODY, _NAME, _OPENING
    return Query(
        topic(text), weighed, (meaning, meaning), _MEANING, limit, _trait_weights(text), faint_words=_OF_ANY_TASK
    )


def _trait_weights(text: str) -> list[float]:
    """A question wants prose, and a task wants code. Tests, examples and change logs are wanted when they are named."""
    named = {word.casefold().removesuffix("s") for word in words(text)}
    is_question = bool(_QUESTION.match(text))
    weights = {
        "size": 0.09,
        "doc": 0.15 if is_question or named & {"doc", "documentation", "readme", "typo"} else -0.18,
        "page": 0 if is_question else -0.4,
        "test": 0 if "test" in named else -0.6 if is_question else -0.25,
        "aside": 0.1 if named & {"example", "sample", "fixture", "benchmark"} else -0.5,
        "log": 0.2 if named & {"changelog", "release", "history"} else -0.6 if is_question else -0.3,
        "depth": -0.23,
    }
    return list(weights.values())


def _name(kind: str, path: str, title: str) -> str:
    return title if kind == "page" else path
