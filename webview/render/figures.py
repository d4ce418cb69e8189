"""Times and numbers, as short as a phone needs them."""

from datetime import datetime, timedelta


def ago(moment: datetime, here: datetime) -> str:
    """`here` is now, on the reader's clock."""
    age, there = here - moment, moment.astimezone(here.tzinfo)
    if age < timedelta(minutes=1):
        return "just now"
    if age < timedelta(hours=1):
        return f"{age.seconds // 60} min ago"
    if age < timedelta(days=1):
        return f"{age.seconds // 3600} h ago"
    return f"{there.day} {there:%b}" + (f" {there.year}" if there.year != here.year else "")


def short(number: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{letter}"
    return f"{number:.0f}"
