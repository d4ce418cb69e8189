"""Takes the slips that a block's search shows out of its new lines."""

import re
from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel, Levenshtein

from core.base.edits import slips
from core.base.system.refusal import Refusal

ALIKE, LONGEST_COMPARED = 60, 20_000
QUOTES = "“”„‘’"
_PIECE = re.compile(r"\w+|\s+|.")


class Miscopied:
    """`pairs` has each line of the search with the file's own."""

    def __init__(self, pairs: Iterable[tuple[str, str]], lines: Sequence[str]) -> None:
        self._own, self._lines = dict(pairs), lines
        self._slipped = [each for each, real in self._own.items() if slips.spaced(each) != slips.spaced(real)]
        curled = {
            mark for mark in slips.PLAIN for each in self._slipped if each.count(mark) > self._own[each].count(mark)
        }
        self._foreign: set[str] = set()
        self._suspect = curled | (set(QUOTES) if curled & set(QUOTES) else set())

    def mended(self, line: str) -> str:
        if line in self._own:
            return self._own[line]
        pieces, known = _PIECE.findall(line), dict[int, str]()
        candidates = self._slipped if len(line) <= LONGEST_COMPARED else []
        if best := process.extractOne(line, candidates, scorer=fuzz.ratio, score_cutoff=ALIKE):
            known = self._carried_over(line, pieces, best[0])
        return "".join(known.get(at) or self._plain(piece) for at, piece in enumerate(pieces))

    def _carried_over(self, line: str, pieces: list[str], written: str) -> dict[int, str]:
        """The file's own words, for those that the new line took from the line that it rewrites."""
        real = self._own[written]
        theirs, ours = _PIECE.findall(written), _PIECE.findall(real)
        if len(theirs) == len(ours):
            runs = Indel.opcodes(theirs, pieces).as_matching_blocks()
            return {run.b + step: ours[run.a + step] for run in runs for step in range(run.size)}
        is_spacing = slips.tokens(written) == slips.tokens(real) and real.isascii()
        if not is_spacing and Levenshtein.distance(line, written) < Levenshtein.distance(line, real):
            raise Refusal(f"It changes a line that it has miscopied. The file has: {real[:200]}")
        return {}

    def _plain(self, piece: str) -> str:
        if piece not in self._suspect:
            return piece
        if piece not in self._foreign:
            if any(piece in line for line in self._lines):
                raise Refusal(f"It has typographic marks where the file has plain ones, so its new {piece} may be one.")
            self._foreign.add(piece)
        return slips.PLAIN[piece]
