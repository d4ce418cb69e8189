"""What is wrong with a request's fields, in a person's words. Litestar passes on only pydantic's and msgspec's."""

import re
from collections.abc import Iterable, Mapping

from core.base.system.text_length import one_line

MOST_TOLD = 3
NO_OBJECT = "The request's body must be a JSON object."
IN_WORDS = {
    r"Field required": "is missing",
    r"Extra inputs": "is not a field here",
    r"Input should be a valid integer|Expected `int[^`]*`, got": "must be a whole number",
    r"Input should be a (valid|finite) number": "must be a number",
    r"Input should be a valid string": "must be text",
    r"Input should be a valid boolean|Expected `bool": "must be true or false",
    r"Input should be a valid (list|tuple)": "must be a list",
    r"(?:Input should be greater than or equal to|Expected `int` >=) (\d+)": r"must be at least \1",
    r"(?:Input should be less than or equal to|Expected `int` <=) (\d+)": r"must be at most \1",
    r"Input should be less than (\d+)": r"must be under \1",
    r"Input should be ('.+')": r"must be \1",
    r"Invalid enum value (.{1,60})": r"cannot be \1",
}


def in_words(problems: Iterable[Mapping[str, str]]) -> str:
    """One sentence for each field. A key goes on past its field's name for an item, or for each type that may fit."""
    sentences: dict[str, str] = {}
    for problem in problems:
        field, _, rest = problem.get("key", "data").partition(".")
        subject = ("Each of " if rest[:1].isdigit() else "") + f"“{one_line(field, 60)}”"
        sentences.setdefault(field, NO_OBJECT if field == "data" else f"{subject} {_fault(problem['message'])}.")
    return " ".join(list(sentences.values())[:MOST_TOLD])


def _fault(message: str) -> str:
    found = (match.expand(words) for shape, words in IN_WORDS.items() if (match := re.match(shape, message)))
    return next(found, "is not written as it should be")
