"""An answer that its model did not finish: it is gone on with, and what is still not whole says so."""

import re
from collections.abc import Sequence

from core.base.engines.common.protocol import Answer, Cut

MOST_PIECES = 3
SHORTEST_OVERLAP, LONGEST_OVERLAP = 12, 500
WHOLE_AGAIN = "nobody will see what you had written of an answer, so give all of it"
GO_ON = (
    "[From pocketcrew]\nYour answer was cut off at the output limit. Write the rest of it, from the very character "
    "at which it stopped, and repeat nothing. But if you call a tool first, or another message follows this one, "
    f"{WHOLE_AGAIN}."
)
CALL_WAS_CUT = (
    "[From pocketcrew]\nYour last response was cut off at the output limit, so none of its tool calls ran. Make "
    "smaller calls: write a long file in parts."
)
_MARKS: dict[Cut, str] = {
    "length": "⚠️ Cut off at the model's output limit, so this is not the whole answer.",
    "closed": "⚠️ Cut off: the model's server broke off, so this is not the whole answer.",
    "requests": "⚠️ Cut off: the agent stopped at its own limit of requests, so this is not the whole answer.",
    "refusal": "⚠️ The model refused, or its provider's content filter stopped it, so this is not a whole answer.",
}
_BY_WORD: dict[Cut, str] = {
    "length": "length|max_|limit",
    "refusal": "filter|refus|safety|guardrail|block|prohibited|recitation|sensitive",
    "closed": "error|abort|fail|insufficient",
}


def named_by(finish_reason: object) -> Cut | None:
    """Servers that follow OpenAI also have reasons of their own, such as `model_length` or `SAFETY`."""
    return next((cut for cut, words in _BY_WORD.items() if re.search(words, str(finish_reason).lower())), None)


def marked(answer: Answer) -> str:
    """The mark comes first, since a notification shows only the start."""
    return f"{_MARKS[answer.cut]}\n\n{answer.text.strip()}".strip() if answer.cut else answer.text


def adds_nothing(earlier: Sequence[str], text: str) -> bool:
    """Whether a model that was told to go on has said no more, which leaves its answer as cut as it was."""
    return not text.strip() and any(piece.strip() for piece in earlier)


def joined(pieces: Sequence[str]) -> str:
    """A model that is told to go on often repeats its last words, or begins again."""
    whole = ""
    for piece in pieces:
        sizes = range(min(len(whole), LONGEST_OVERLAP), SHORTEST_OVERLAP - 1, -1)
        if whole.strip() and piece.lstrip().startswith(whole.strip()):
            whole = piece
        else:
            whole += piece[next((size for size in sizes if piece.startswith(whole[-size:])), 0) :]
    return whole
