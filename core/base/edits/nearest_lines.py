"""The lines of a file that are most like a search that failed, so that a model can mend its block."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rapidfuzz import fuzz, process

MOST_SHOWN, WIDEST, MOST_ALIKE, MOST_GUESSED = 30, 200, 20, 5


def shown(lines: Sequence[str], search: Sequence[str]) -> str:
    """Empty if nothing is like it."""
    if not (votes := _votes([line.strip()[:WIDEST] for line in lines], [line.strip()[:WIDEST] for line in search])):
        return ""
    start = max(votes.most_common(1)[0][0], 0)
    pairs = zip(lines[start : start + len(search)], search, strict=False)
    differs = next((index for index, (ours, theirs) in enumerate(pairs) if ours.split() != theirs.split()), 0)
    first = max(start - 1, start + differs - MOST_SHOWN // 2, 0)
    last = min(start + len(search) + 1, first + MOST_SHOWN, len(lines))
    text = "\n".join(line[:WIDEST] for line in lines[first:last])
    return f" The nearest lines are {first + 1}-{last}, which first differ at line {start + differs + 1}:\n{text}"


def _votes(lines: list[str], search: list[str]) -> Counter[int]:
    """For the line at which the search would start. A line that is all over the file says nothing."""
    places = defaultdict(list)
    for number, line in enumerate(lines):
        places[line].append(number)
    votes, guesses = Counter[int](), MOST_GUESSED
    for index, line in enumerate(search):
        if line and line not in places and (guesses := guesses - 1) >= 0:
            best = process.extractOne(line, list(places), scorer=fuzz.ratio, score_cutoff=50)
            line = best[0] if best else ""
        if line and len(numbers := places.get(line, [])) <= MOST_ALIKE:
            votes.update(number - index for number in numbers)
    first = next((places[line][0] - index for index, line in enumerate(search) if line and line in places), None)
    return votes or Counter([] if first is None else [first])
