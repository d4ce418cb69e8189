"""How a block's indentation relates to the file's, so that its new lines can be given the file's."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

Fit = Callable[[str], str | None]
"""From a block's margin to the file's; None where there is none."""

NEIGHBOURS = 200


def margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def fit_for(pairs: Sequence[tuple[str, str]], written: Sequence[str], around: Sequence[str]) -> Fit | None:
    """The plainest rule that turns each margin of the search into the file's. None if they nest differently.

    `written` is the whole block, and `around` is the file near the match.
    """
    if all(theirs == ours for theirs, ours in pairs):
        return str
    rules = _rules(*max(pairs, key=lambda pair: bool(pair[0])), _margins(written), _margins(around))
    distinct = set(pairs)
    return next((rule for rule in rules if all(rule(theirs) == ours for theirs, ours in distinct)), None)


def _rules(theirs: str, ours: str, written: list[str], around: list[str]) -> Iterator[Fit]:
    has_tabs = "\t" in ours or (not ours and sum("\t" in each for each in around) > sum(" " in each for each in around))
    writes_tabs, step, unit = any("\t" in each for each in written), _step(written), _step(around)
    if has_tabs != writes_tabs:
        widths = [each for each in dict.fromkeys([step if has_tabs else unit, 4, 2, 8, 3]) if each > 1]
        yield from (partial(_in_columns, width, 1, 0, has_tabs) for width in widths)
        shifted = [
            partial(_in_columns, width, 1, len(ours.expandtabs(width)) - len(theirs.expandtabs(width)), has_tabs)
            for width in widths
        ]
        if writes_tabs and widths[0] != 4:  # a tab may stand for the file's step, or for four spaces
            yield lambda each: shifted[0](each) if shifted[0](each) == shifted[1](each) else None
        yield from shifted
    is_spaces = not has_tabs and not writes_tabs
    if is_spaces and theirs and step and unit in (step * 2, step / 2):
        yield partial(_in_columns, 1, unit / step, 0, False)
    if ours.endswith(theirs):
        yield lambda each: ours.removesuffix(theirs) + each
    if theirs.endswith(ours):
        extra = theirs.removesuffix(ours)
        yield lambda each: each.removeprefix(extra) if each.startswith(extra) else None
    if is_spaces:
        for scale in (2, 0.5):
            yield partial(_in_columns, 1, scale, len(ours) - len(theirs) * scale, False)


def _in_columns(width: int, scale: float, shift: float, as_tabs: bool, written: str) -> str | None:
    columns = len(written.expandtabs(width)) * scale + shift
    if columns < 0 or columns % 1:
        return None
    tabs, spaces = divmod(int(columns), width) if as_tabs else (0, int(columns))
    return "\t" * tabs + " " * spaces


def _margins(lines: Sequence[str]) -> list[str]:
    return [margin(line) for line in lines if line.strip()]


def _step(margins: list[str]) -> int:
    """The usual number of spaces by which a line is further in than the one before; 0 if none is."""
    steps = Counter(b.count(" ") - a.count(" ") for a, b in pairwise(margins))
    return next((step for step, _ in steps.most_common() if step > 1), 0)
