"""The four units in which work is limited, as people read and write them."""

import math
import re
from collections.abc import Mapping
from typing import Literal, get_args

from core.base.system.refusal import Refusal

Unit = Literal["usd", "tokens", "turns", "minutes"]
UNITS: tuple[Unit, ...] = get_args(Unit)
Amounts = Mapping[Unit, float]

LARGEST = 10**12
NONE = ("off", "none", "no", "unlimited")
_NUMBER = re.compile(r"(\d{1,3}(?:[,_ ]\d{3})+|\d*)(?:[.,](\d{1,2})|\.(\d{3,9}))?\s*(k|m|b|thousand|million|billion)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+")
"""As much of the world writes them: 1.000 or 2.500.000."""
_SCALES = {"k": 10**3, "t": 10**3, "m": 10**6, "b": 10**9}


def shown(unit: Unit, amount: float) -> str:
    if unit == "usd":
        return "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}".removesuffix(".00")
    if amount >= 10**6:
        return f"{round(amount / 10**6, 1):,g} million {unit}"
    figure = f"{round(amount, 1):,g}"
    return f"{figure} {unit.removesuffix('s') if figure == '1' else unit}"


def shown_as_used(unit: Unit, amount: float, *, is_estimate: bool) -> str:
    """`is_estimate` says that some of the tokens behind it were not reported. Turns and minutes are always known."""
    is_rough = is_estimate and unit in ("usd", "tokens") and amount
    return f"{shown(unit, amount)} (estimated)" if is_rough else shown(unit, amount)


def listed(amounts: Amounts) -> str:
    *others, last = (shown(unit, amount) for unit, amount in amounts.items())
    return f"{', '.join(others)} or {last}" if others else last


def read(unit: Unit, text: str) -> float | None:
    """From 5, $2.50, 2,50, 200k, 1,000,000 or 1.000.000. None is for "off"."""
    plain = text.strip().lower().strip("$").strip() if unit == "usd" else text.strip().lower()
    if plain in NONE:
        return None
    if _THOUSANDS.fullmatch(plain):
        if unit == "usd":
            raise Refusal(f"${plain[:40]} can be read in two ways: write it without the point, or with two decimals.")
        plain = plain.replace(".", "")
    match = _NUMBER.fullmatch(plain[:40])
    if not match or not any(match.group(1, 2, 3)):
        raise Refusal(f"{text.strip()[:40]!r} is not an amount: write it like 5, 2.50 or 200k, or `off` for no limit.")
    number = float(f"0{re.sub('[,_ ]', '', match[1])}.{match[2] or match[3] or 0}")
    return valid(unit, round(number * (_SCALES[match[4][0]] if match[4] else 1), 9))


def valid(unit: Unit, amount: float) -> float:
    if not (math.isfinite(amount) and 0 <= amount <= LARGEST):
        raise Refusal(f"A limit is a number from 0 to {LARGEST:,}.")
    if unit in ("tokens", "turns") and amount % 1:
        raise Refusal(f"{amount:g} is not a whole number of {unit}.")
    return amount
