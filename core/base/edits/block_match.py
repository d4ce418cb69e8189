"""Where a block's old lines are in a file. The strictest way that finds them decides, and must find them once."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from core.base.edits import slips

EXACT = 0
_WAYS: tuple[tuple[Callable[[str], str], bool], ...] = (
    (str, True),
    (str.rstrip, True),
    (slips.untabbed, True),
    (slips.untabbed, False),
    (slips.spaced, True),
    (slips.spaced, False),
    (slips.tokens, True),
    (slips.tokens, False),
)
"""What is compared of a line, and whether blank lines count."""
FUZZY = len(_WAYS)
MOST_PLACES = 4


@dataclass(frozen=True)
class Found:
    looseness: int
    places: list[list[int]]
    """Each has the file's line number for every line of the search that counted."""


def find(path: str, lines: Sequence[str], search: Sequence[str], loosest: int = FUZZY) -> Found | None:
    filled = [number for number, line in enumerate(lines) if line.strip()]
    keyed = cache(lambda key: list(map(key, lines)))
    is_punctuation = not any(character.isalnum() for line in search for character in line)
    for looseness, (key, counts_blanks) in enumerate(_WAYS[: loosest + 1]):
        if is_punctuation and looseness > 1 and (key, counts_blanks) != _WAYS[-1]:
            continue  # such lines are all over a file, so its spacing must not choose among them
        numbers = range(len(lines)) if counts_blanks else filled
        wanted = [key(line) for line in search if counts_blanks or line.strip()]
        if not wanted:
            return None
        keys = keyed(key) if counts_blanks else list(filter(None, keyed(key)))
        if starts := list(islice(_occurrences(keys, wanted), MOST_PLACES)):
            return Found(looseness, [list(numbers[start : start + len(wanted)]) for start in starts])
    if loosest < FUZZY:
        return None
    starts = list(
        islice(_with_slips(path, lines, filled, keys, [each for each in search if each.strip()]), MOST_PLACES)
    )
    return Found(FUZZY, [filled[start : start + len(wanted)] for start in starts]) if starts else None


def _occurrences(keys: list[str], wanted: list[str]) -> Iterator[int]:
    """Overlapping ones too. `str.find` takes linear time, however alike the lines are."""
    text, needle = ("\n" + "\n".join(each) + "\n" for each in (keys, wanted))
    at = text.find(needle) if keys else -1
    while at >= 0:
        yield text.count("\n", 0, at)
        at = text.find(needle, at + 1)


def _with_slips(
    path: str, lines: Sequence[str], filled: list[int], keys: list[str], search: list[str]
) -> Iterator[int]:
    """A line that the file has anywhere is no slip, so it must be in its place. The rarest is tried first."""
    counts, wanted = Counter(keys), [slips.tokens(line) for line in search]
    strange = [index for index, key in enumerate(wanted) if key not in counts]
    if not 0 < len(strange) <= max(2, len(search) // 2):
        return
    known = sorted((index for index, key in enumerate(wanted) if key in counts), key=lambda i: counts[wanted[i]])
    comments = slips.Comments(path, lines)
    for start in range(len(keys) - len(wanted) + 1):
        if (
            (not known or keys[start + known[0]] == wanted[known[0]])
            and all(comments.has_slipped_into(filled[start + index], search[index]) for index in strange)
            and all(keys[start + index] == wanted[index] for index in known)
        ):
            yield start
