"""Reads from a provider's words whether a usage limit is reached, and when it resets."""

import re
import zoneinfo
from datetime import UTC, datetime, timedelta, tzinfo

_USED_UP = re.compile(
    r"(?<!not your )usage.?limit|hit your [\w -]{0,60}limit|(hour|daily|weekly|monthly|session) limit"
    r"|free-models-per-day|key limit exceeded|insufficient_quota|credit balance is too low"
    r"|quota exceeded\.|PerDay|out of (extra )?usage|t include (extra usage|usage credits)|usage allocation has been",
    re.IGNORECASE,
)
_EPOCH = re.compile(r"""(?:\||reset\w{0,30}['"]?: ?['"]?)([0-9]{10})(?:[0-9]{3})?\b""", re.IGNORECASE)
_AFTER = re.compile(r"(?:resets?|again) in ((?:[0-9.]{1,9} ?[a-z]+,? ?(?:and )?)+)", re.IGNORECASE)
_RETRY = re.compile(r"(?:retry|try again) in ([0-9]{1,5}(?:\.[0-9]{1,12})?) ?s", re.IGNORECASE)
_AT = re.compile(
    r"(?:resets?|again|regain access) (?:at |on )?([\w ,:-]{0,24}?[0-9](?: ?[ap]m|:[0-9]{2}(?: ?[ap]m)?))"
    r"(?: \(?(UTC|\w+/[\w/+-]+))?",
    re.IGNORECASE,
)
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def is_usage_limit(text: str) -> bool:
    """As against a rate limit, which passes within the minute."""
    return bool(_USED_UP.search(text))


def seconds_to_wait(text: str) -> float | None:
    """Of a rate limit, where the server says it in words and not in a header."""
    return float(match[1]) if (match := _RETRY.search(text)) else None


def reset_time(text: str, now: datetime | None = None) -> datetime | None:
    """A time of day with no zone is this machine's, where the engine that printed it runs."""
    now = now or datetime.now(UTC)
    if match := _EPOCH.search(text):
        return datetime.fromtimestamp(int(match[1]), UTC)
    try:
        if match := _AFTER.search(text):
            spans = re.findall(r"([0-9.]+) ?(?!ms)([dhms])", match[1].lower())
            return now + timedelta(seconds=sum(float(count) * _SECONDS[unit] for count, unit in spans))
        return _next(match[1], now.astimezone(_zone(match[2]))) if (match := _AT.search(text)) else None
    except (ValueError, OverflowError, zoneinfo.ZoneInfoNotFoundError):
        return None


def _next(words: str, now: datetime) -> datetime:
    from dateutil import parser

    moment = parser.parse(words, default=now.replace(minute=0, second=0, microsecond=0))
    if moment > now - timedelta(minutes=5):  # one that has only just passed is not tomorrow's
        return moment
    return moment + timedelta(days=1) if moment.date() == now.date() else moment.replace(year=now.year + 1)


def _zone(name: str | None) -> tzinfo:
    import tzlocal

    return zoneinfo.ZoneInfo(name) if name else tzlocal.get_localzone()
