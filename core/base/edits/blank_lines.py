"""The blank lines around a loosely matched block's lines: the file's own, unless the block changes them."""

from collections.abc import Sequence
from itertools import pairwise

from rapidfuzz import fuzz

from core.base.system.refusal import Refusal

Gap = list[str]
REWRITTEN = 75
"""How alike, of 100, a new line is to the old one that it stands for."""
UNCLEAR = "Its blank lines differ from the file's just where it changes something."


def gaps(lines: Sequence[str]) -> list[Gap]:
    """The blank lines before each line that is not blank, and after the last."""
    found: list[Gap] = [[]]
    for line in lines:
        if line.strip():
            found.append([])
        else:
            found[-1].append(line)
    return found


def merged(file: list[Gap], search: list[Gap], replace: list[Gap], kept: dict[int, int]) -> list[Gap]:
    """One for each of `replace`. `kept` maps its lines to the lines of `search` that they repeat."""
    runs = _runs(len(replace), len(search), kept)
    slipped = {at for at in range(len(search)) if len(search[at]) != len(file[at])}
    between_kept = [(new[0], old[0]) for new, old in runs if len(new) == len(old) == 1 and old[0] in slipped]
    is_true_to_file = bool(between_kept) and all(len(replace[new]) == len(file[old]) for new, old in between_kept)
    result = list(replace)
    for new, old in runs:
        if not is_true_to_file and not _is_clear(file, search, [replace[at] for at in new], old):
            raise Refusal(UNCLEAR)
        for at, theirs in _pairs(new, old):
            if any(file[theirs]) and any(search[theirs]) and file[theirs] != search[theirs]:
                raise Refusal(UNCLEAR)  # the block copies the spaces on blank lines, and wrongly
            if theirs not in slipped:
                is_meant = search[theirs] == file[theirs] and (any(file[theirs]) or not any(replace[at]))
                result[at] = replace[at] if is_meant or len(replace[at]) != len(file[theirs]) else file[theirs]
            elif len(replace[at]) in (len(file[theirs]), len((file if is_true_to_file else search)[theirs])):
                result[at] = file[theirs]
            elif not is_true_to_file:
                raise Refusal(UNCLEAR)
    return result


def require_none_moved(file: list[Gap], search: list[Gap], replace: list[Gap], moved: dict[int, int]) -> None:
    """A line that is moved may have taken a stray blank line along."""
    beside = [(new + side, old + side) for new, old in moved.items() for side in (0, 1)]
    if any(len(replace[new]) == len(search[old]) > len(file[old]) for new, old in beside):
        raise Refusal(UNCLEAR)


def require_same_neighbours(
    file: list[Gap], search: list[Gap], old_lines: list[str], new_lines: list[str], kept: dict[int, int]
) -> None:
    """Blank lines that were left out have no sure place where new lines come between them and the line beside."""
    for new, old in _runs(len(new_lines) + 1, len(old_lines) + 1, kept):
        if len(new) == len(old) or min(len(new), len(old)) < 2:
            continue
        written = new_lines[new[0] : new[-1]]
        for edge, beside in ((0, old[0]), (-1, old[-1] - 1)):
            if len(search[old[edge]]) >= len(file[old[edge]]):
                continue
            likeness = [fuzz.ratio(old_lines[beside].strip(), line.strip()) for line in written]
            if max(likeness) >= REWRITTEN > likeness[edge]:
                raise Refusal(UNCLEAR)


def _runs(new_gaps: int, old_gaps: int, kept: dict[int, int]) -> list[tuple[range, range]]:
    """The gaps of the new and of the old lines, from each line that is kept to the next."""
    anchors = [(-1, -1), *kept.items(), (new_gaps - 1, old_gaps - 1)]
    return [(range(r + 1, r_next + 1), range(s + 1, s_next + 1)) for (r, s), (r_next, s_next) in pairwise(anchors)]


def _is_clear(file: list[Gap], search: list[Gap], written: list[Gap], old: range) -> bool:
    """Whether a run's blank lines have one right place, in a block that does not show the file's own."""
    slipped = [at for at in old if len(search[at]) != len(file[at])]
    if not slipped:
        return True
    if len(written) == len(old):  # lines change where they stand, and the block must leave the other gaps alone
        return all(len(gap) == len(search[at]) for gap, at in zip(written, old, strict=True) if at not in slipped)
    if not any(written) and all(len(search[at]) > len(file[at]) for at in slipped):
        return True
    if min(len(written), len(old)) == 1:  # lines are only added, or only removed
        return False
    return len(written) == 2 or set(slipped) <= {old[0], old[-1]}


def _pairs(new: range, old: range) -> list[tuple[int, int]]:
    """Which gap of a changed run is which. Where lines are only added or only removed, that is not known."""
    if len(new) == len(old):
        return list(zip(new, old, strict=True))
    return [(new[0], old[0]), (new[-1], old[-1])] if min(len(new), len(old)) > 1 else []
