"""Dates as trackers and spreadsheets write them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Literal, get_args

from dateutil import parser

from core.base.system.refusal import Refusal

Order = Literal["day_first", "month_first", "year_first"]
ORDERS: tuple[Order, ...] = get_args(Order)
ENOUGH_TO_SHOW_THE_YEAR = 3

_IN_DIGITS = re.compile(r"(?:[A-Za-z]+,? )?((\d{1,2})([/. -]) ?(\d{1,2})\3 ?(\d{4}|\d{1,2}))(?![\d:])")
_SPREADSHEET_DAY = re.compile(r"[2-6]\d{4}([.,]\d+)?")
# As JavaScript writes an offset. The parser would take GMT+1 for an hour behind.
_AROUND_AN_OFFSET = re.compile(r"(GMT|UTC)(?=[+-]\d)| \([A-Za-z ]+\)$")
_HOURS_AHEAD = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


@dataclass(frozen=True)
class _Written:
    """A date in digits alone, whose order the text does not give."""

    text: str
    place: str
    parts: tuple[str, str, str]

    def read(self, order: Order) -> date | None:
        first, second, last = self.parts
        arranged = {"day_first": (last, second, first), "month_first": (last, first, second), "year_first": self.parts}
        year, month, day = arranged[order]
        try:
            whole_year = parser.parserinfo().convertyear(int(year))
            return date(whole_year, int(month), int(day)) if len(year) > 1 else None
        except ValueError:
            return None


def order_of(dates: Iterable[tuple[str, str]], said: Order | None) -> Order:
    """Decided for the whole file, from each date and its place: 13/01/2024 settles what 02/03/2024 means."""
    found = {
        match[1]: _Written(match[1], place, (match[2], match[4], match[5]))
        for text, place in reversed(list(dates))
        if (match := _IN_DIGITS.match(text))
    }
    written = [each for each in reversed(found.values()) if any(map(each.read, ORDERS))]
    possible = [said] if said else list(ORDERS)
    for each in written:
        possible = [order for order in possible if each.read(order)]
        if not possible:
            other = "than you gave" if said else "than the rest: mend it"
            raise Refusal(f"The date {each.text} at {each.place} is in another order {other}.")
    likely = [order for order in possible if _is_likely(order, written)] or possible
    for each in written:
        readings = {order: each.read(order) for order in likely}
        if len(set(readings.values())) > 1:
            ways = "both ways" if len(likely) == 2 else "three ways"
            choices = " or ".join(f"--{order.replace('_', '-')} for {day:%d %b %Y}" for order, day in readings.items())
            raise Refusal(f"The date {each.text} at {each.place} can be read {ways}: give {choices}.")
    return likely[0]


def moment(text: str, place: str, zone: tzinfo, order: Order) -> datetime:
    """One with no offset is in `zone`."""
    try:
        if _SPREADSHEET_DAY.fullmatch(text):
            return datetime(1899, 12, 30, tzinfo=zone) + timedelta(minutes=round(float(text.replace(",", ".")) * 1440))
        if re.fullmatch(r"\d{10}|\d{13}", text):
            return datetime.fromtimestamp(int(text[:10]), UTC)
        if re.match(r"(\d{4}-\d\d-\d\d|(19|20)\d{6})(T\S+)?$", text):
            found = datetime.fromisoformat(text)
        else:
            found = _parsed(_AROUND_AN_OFFSET.sub("", text[:100]), zone, order)
        return (found if found.tzinfo else found.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, ArithmeticError):
        raise Refusal(
            f"{text[:40]!r} at {place} is not a date that I can read: write it like 2024-03-12 09:05."
        ) from None


def _is_likely(order: Order, written: list[_Written]) -> bool:
    """No issue was filed next year, three dates seldom share their day, and dots are not how Americans write."""
    days = [day for each in written if (day := each.read(order))]
    if any(day.year > datetime.now(UTC).year for day in days):
        return False
    years = {day.year for day in days}
    if len(years) >= ENOUGH_TO_SHOW_THE_YEAR and len({day.day for day in days}) == 1 and _has_short_years(written):
        return False
    return order != "month_first" or not all("." in each.text for each in written)


def _has_short_years(written: list[_Written]) -> bool:
    return all(len(each.parts[2]) <= 2 for each in written)


def _parsed(text: str, zone: tzinfo, order: Order) -> datetime:
    def zone_named(name: str | None, offset: int | None) -> tzinfo | int | None:
        """Left to itself, the parser drops a name that it does not know."""
        if offset is not None or name is None:
            return offset
        if name in {datetime(2024, month, 1, tzinfo=zone).tzname() for month in (1, 7)}:
            return zone
        if name not in _HOURS_AHEAD:
            raise ValueError
        return _HOURS_AHEAD[name] * 3600

    if match := _IN_DIGITS.match(text):
        day = _Written(match[1], "", (match[2], match[4], match[5])).read(order)
        if day is None:
            raise ValueError
        text = f"{day} {text[match.end() :].lstrip('.,')}"
    elif len(re.findall(r"\d+|[A-Za-z]{3,}", text)) < 3:  # the parser would fill the rest in from today
        raise ValueError
    is_year_first = bool(re.match(r"\d{4}", text)) or order == "year_first"
    return parser.parse(text, dayfirst=not is_year_first, yearfirst=is_year_first, tzinfos=zone_named)
