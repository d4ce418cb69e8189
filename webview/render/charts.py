"""The ledger's lines as bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from core.control.reports.cost_reports import Line
from core.team.limits import amounts
from webview.render.figures import short


@dataclass(frozen=True)
class Bar:
    name: str
    share: float
    """Of the longest."""
    figure: str
    line: Line | None


def bars(lines: Sequence[Line], unit: str) -> list[Bar]:
    """`unit` is "usd" or "tokens". An unknown price has no length, and says so."""
    longest = max((_size(line, unit) for line in lines), default=0)
    return [Bar(line.name, _size(line, unit) / (longest or 1), _figure(line, unit), line) for line in lines]


def by_day(lines: Sequence[Line], unit: str, today: date, days: int) -> list[Bar]:
    """Oldest first, with the days on which nothing was spent."""
    found, dates = {bar.name: bar for bar in bars(lines, unit)}, (today - timedelta(back) for back in range(days))
    return [found.get(str(each)) or Bar(str(each), 0, "nothing", None) for each in dates][::-1]


def _size(line: Line, unit: str) -> float:
    return line.usd or 0 if unit == "usd" else line.input_tokens + line.output_tokens


def _figure(line: Line, unit: str) -> str:
    about = "~" if line.estimated_requests else ""
    if unit != "usd":
        return about + short(_size(line, unit))
    if line.usd is None:
        return "unknown"
    return about + amounts.shown("usd", line.usd) + ("+" if line.unpriced_requests else "")
