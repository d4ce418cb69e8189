"""The rows that a spreadsheet or a report adds around its data, and that are no issues."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from core.work.issues.exchange.columns import field_of

LONGEST = 300
_SUM = (
    r"(grand |sub[- ]?|overall )?totals?|sum|gesamt(summe|ergebnis)?|summe|ergebnis|zwischensumme"
    r"|total (général|general|geral)|somme|totale( complessivo)?|totaal|eindtotaal|totalt|summa|suma|razem|celkem"
    r"|toplam|итого?|всего|合計|総計|集計|合计|总计|합계"
)
_THINGS = r"issues?|rows?|items?|tasks?|tickets?|records?|results?|points|hours"
_TOTAL = re.compile(rf"\W*({_SUM})( (number )?(of )?({_THINGS}))?[\W\d]*({_THINGS})?\W*", re.IGNORECASE)
_STATISTIC = re.compile(r"\W*(count|average|avg|mean|min|max)\W*", re.IGNORECASE)
_GROUP_TOTAL = re.compile(rf"(.* )?({_SUM}|count|average)|({_SUM}) .*", re.IGNORECASE)
_FIGURE = re.compile(r"[\W\d_]*|[\W\d]*\d\W*[^\W\d]{1,7}\.?")
_WORKED_OUT = re.compile(r"=.*|#[A-Z/0]+[!?]?|n/?a|\d.*", re.IGNORECASE)
_NUMBER = re.compile(r"\d{1,15}([.,]\d+)?")
_FOOTER = re.compile(
    r"Generated at .* using Jira.*"
    r"|\W*(report )?(generated|exported|printed|downloaded)( (at|on|by|from)\b|:).*(\d{4}|\d[/.:-]\d).*"
    r"|\W*(end of (report|file|export|data|list)|page \d+( (of|/) \d+)?)\W*"
    rf"|\W*\d+ ({_THINGS})( (found|affected|selected))?\W*",
    re.IGNORECASE | re.DOTALL,
)
_RULE = re.compile(r"[:+]?[-=_]{3}[-=_:+\s]*|:-+:?|-+:")

Cells = Sequence[tuple[str, str]]
"""Those that are not empty, each with its column's name."""


def is_rule(cells: Sequence[str]) -> bool:
    """An empty row, or a line that is drawn, as under the header of a Markdown table."""
    return all(len(cell) < LONGEST and _RULE.fullmatch(cell.strip()) for cell in cells if cell.strip())


class Totals:
    """Is shown a table's rows in order, and picks out its totals and footers."""

    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._issues = 0
        self._was_total = False
        self._fewest_cells = math.inf
        self._sums: dict[str, float] = defaultdict(float)
        """Of each column, since the last total."""

    def includes(self, cells: Cells) -> bool:
        self._was_total = all(len(cell) < LONGEST for _, cell in cells) and self._is_total(cells)
        if self._was_total:
            self._sums.clear()
            return True
        self._issues += 1
        self._keys.update(_keys_in(cells))
        self._fewest_cells = min(self._fewest_cells, len(cells))
        for name, number in _numbers_in(cells):
            self._sums[name] += number
        return False

    def _is_total(self, cells: Cells) -> bool:
        if len(cells) == 1 and _FOOTER.fullmatch(cells[0][1].strip()):
            return True
        labels = [(field_of(name), cell.strip()) for name, cell in cells if not _is_figure(name, cell.strip())]
        if not labels:
            return not any(field_of(name) for name, _ in cells)
        if all(field == "title" for field, _ in labels) and any(map(self._is_new_number, _keys_in(cells))):
            return False
        if len(labels) == 1 and _GROUP_TOTAL.fullmatch(labels[0][1]) and self._adds_up(cells):
            return True
        return all(
            self._is_label(label) or (field != "title" and _is_of_a_group(cells, label)) for field, label in labels
        )

    def _adds_up(self, cells: Cells) -> bool:
        """What tells "Sprint 1 total" from an issue: it is emptier than any of them, and has the sum of those above."""
        has_sum = any(number and math.isclose(number, self._sums[name]) for name, number in _numbers_in(cells))
        return has_sum and len(cells) < self._fewest_cells

    def _is_label(self, text: str) -> bool:
        return bool(_TOTAL.fullmatch(text) or (self._was_total and _STATISTIC.fullmatch(text)))

    def _is_new_number(self, key: str) -> bool:
        """A row with a number of its own is an issue, whatever it is called. A count of the rows is no such number."""
        return key.isdigit() and key not in self._keys and key != str(self._issues)


def _is_figure(name: str, cell: str) -> bool:
    """Outside an issue's own words, so is a formula, its error, or a count such as "3 open, 1 done"."""
    is_worked_out = field_of(name) not in ("title", "description") and _WORKED_OUT.fullmatch(cell)
    return bool(is_worked_out or _FIGURE.fullmatch(cell))


def _numbers_in(cells: Cells) -> list[tuple[str, float]]:
    return [(name, float(cell.replace(",", "."))) for name, cell in cells if _NUMBER.fullmatch(cell.strip())]


def _keys_in(cells: Cells) -> list[str]:
    return [cell.strip() for name, cell in cells if field_of(name) in ("key", "id")]


def _is_of_a_group(cells: Cells, label: str) -> bool:
    """As "Done Total", which Excel's subtotals put in the column that they group by."""
    has_title = any(field_of(name) == "title" and not cell.strip().isdigit() for name, cell in cells)
    return not has_title and bool(_GROUP_TOTAL.fullmatch(label))
