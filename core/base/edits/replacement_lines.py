"""The lines that take the place of a loose match. What the block does not change stays as the file has it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from core.base.edits import blank_lines, indentation, slip_repair, slips
from core.base.edits.blocks import Edit
from core.base.edits.indentation import margin
from core.base.system.refusal import Refusal

ALIKE = 60
UNFITTING = "Its lines are indented otherwise than the file's, so the place of its new lines is not clear."


@dataclass(frozen=True)
class _Sides:
    """The lines that are not blank. `file` and `search` go in step."""

    file: list[str]
    search: list[str]
    replace: list[str]
    kept: dict[int, int]
    """For each line of `replace` that repeats one of `search`, which."""


def fitted(path: str, lines: Sequence[str], place: list[int], edit: Edit) -> tuple[int, int, list[str]]:
    """The range of `lines` that goes, and what comes."""
    numbers = [number for number in place if lines[number].strip()]
    if not numbers:
        return place[0], place[-1] + 1, list(edit.replace)
    search, replace = ([line for line in each if line.strip()] for each in (edit.search, edit.replace))
    sides = _Sides([lines[number] for number in numbers], search, replace, _repeated(edit))
    searched = blank_lines.gaps(edit.search)
    start, stop = (
        _with_blanks(lines, numbers[0], -len(searched[0])),
        _with_blanks(lines, numbers[-1], len(searched[-1])),
    )
    around = lines[max(start - indentation.NEIGHBOURS, 0) : stop + indentation.NEIGHBOURS]
    pads = any(
        _trail(theirs) != _trail(ours) and _trail(theirs) for theirs, ours in zip(search, sides.file, strict=True)
    )
    pads_blanks = any(map(any, searched)) and all(line.strip() or not line for line in lines[start : stop + 1])
    written = [["" if pads_blanks else line for line in gap] for gap in blank_lines.gaps(edit.replace)]
    real = blank_lines.gaps(lines[start : stop + 1])
    blank_lines.require_none_moved(real, searched, written, _moved(sides))
    blank_lines.require_same_neighbours(real, searched, search, replace, sides.kept)
    gaps = blank_lines.merged(real, searched, written, sides.kept)
    new = list(gaps[0])
    for at, (indent, words) in enumerate(zip(_margins(sides, around), _words(sides, around), strict=True)):
        new += [indent + words + _trail_for(sides, at, pads=pads), *gaps[at + 1]]
    if new == list(lines[start : stop + 1]) and edit.search != edit.replace:
        raise Refusal("It differs from the file only where it means to change it.")
    _require_no_tabs_guessed(path, [*lines[:start], *new], start, sides)
    return start, stop + 1, new


def _require_no_tabs_guessed(path: str, lines: list[str], start: int, sides: _Sides) -> None:
    """Text in a string is often indented by spaces after the code's tabs, and a block with no tabs hides which."""
    numbers = [number for number in range(start, len(lines)) if lines[number].strip()]
    deeper = [
        pair
        for at, pair in enumerate(pairwise(numbers), 1)
        if at not in sides.kept
        and "\t" not in margin(sides.replace[at])
        and margin(lines[pair[1]]).count("\t") > margin(lines[pair[0]]).count("\t")
        and not lines[pair[0]].rstrip().endswith(("{", "[", "("))
    ]
    if deeper and (inside := slips.within_strings(path, lines)) and any(map(inside.issuperset, deeper)):
        raise Refusal("It indents new lines of a string by spaces, where the file has tabs.")


def _repeated(edit: Edit) -> dict[int, int]:
    """Blank lines help to line the two sides up, and are then left out of the count."""
    old, new = ([line.strip() for line in side] for side in (edit.search, edit.replace))
    old_ranks, new_ranks = ([0, *accumulate(map(bool, side))] for side in (old, new))
    pairs = [(run.a + n, run.b + n) for run in Indel.opcodes(old, new).as_matching_blocks() for n in range(run.size)]
    return {new_ranks[b]: old_ranks[a] for a, b in pairs if old[a]}


def _moved(sides: _Sides) -> dict[int, int]:
    """The lines of `replace` that repeat one of `search`, out of its order."""
    gone = {line.strip(): at for at, line in enumerate(sides.search)}
    worded = {line: at for line, at in gone.items() if any(map(str.isalnum, line))}
    for at in sides.kept.values():
        gone.pop(sides.search[at].strip(), None)
    new = list(enumerate(map(str.strip, sides.replace)))
    again = {at: worded[line] for at, line in new if line in worded and at not in sides.kept}
    return again | {at: gone[line] for at, line in new if line in gone}


def _with_blanks(lines: Sequence[str], number: int, count: int) -> int:
    step = 1 if count > 0 else -1
    for _ in range(abs(count)):
        if not 0 <= number + step < len(lines) or lines[number + step].strip():
            break
        number += step
    return number


def _margins(sides: _Sides, around: Sequence[str]) -> list[str]:
    ours, theirs, new = ([margin(line) for line in each] for each in (sides.file, sides.search, sides.replace))
    if not new or theirs == ours:
        return new
    if theirs[1:] and not theirs[0] and theirs[1:] == ours[1:] and any(theirs):  # only the first line lost its own
        return [new[0] or ours[0], *new[1:]]
    telling = [(at, old) for at, old in (sides.kept or {0: 0}).items() if theirs[old] != ours[old]]
    is_alike = new[0] == theirs[0] != ours[0] or any(new[at] == theirs[old] for at, old in telling)
    if not is_alike and any(new[at] == ours[old] for at, old in telling):
        is_shown = sides.kept or fuzz.ratio(sides.search[0].strip(), sides.replace[0].strip()) >= ALIKE
        if is_shown and (all(new[at] == ours[old] for at, old in telling) or not any(theirs)):
            return new  # only the search is off
        raise Refusal(UNFITTING)
    fit = indentation.fit_for(list(zip(theirs, ours, strict=True)), [*sides.search, *sides.replace], around)
    if fit is None:
        if any(theirs) or any(new):
            raise Refusal(UNFITTING)
        return [ours[old] for old in _in_place(sides)]
    found = [fit(each) for each in new]
    if None in found:
        raise Refusal(UNFITTING)
    return [each or "" for each in found]


def _in_place(sides: _Sides) -> list[int]:
    """A block with no indentation at all can only change lines where they stand."""
    pairs = zip(sides.search, sides.replace, strict=False)
    if len(sides.search) != len(sides.replace) or any(fuzz.ratio(old, new) < ALIKE for old, new in pairs):
        raise Refusal(UNFITTING)
    return list(range(len(sides.search)))


def _words(sides: _Sides, around: Sequence[str]) -> list[str]:
    """Each new line without its margins, and without the slips that the search shows."""
    ours, theirs = ([line.strip() for line in each] for each in (sides.file, sides.search))
    miscopied = slip_repair.Miscopied(zip(theirs, ours, strict=True), around)
    return [
        ours[sides.kept[at]] if at in sides.kept else miscopied.mended(line.strip())
        for at, line in enumerate(sides.replace)
    ]


def _trail_for(sides: _Sides, at: int, *, pads: bool) -> str:
    """`pads` says that the block has spaces at the ends of lines where the file has none."""
    new = _trail(sides.replace[at])
    if at not in sides.kept:
        return "" if pads else new
    ours, theirs = (_trail(each[sides.kept[at]]) for each in (sides.file, sides.search))
    return new if theirs == ours and not (pads and new) else ours


def _trail(line: str) -> str:
    return line[len(line.rstrip()) :]
