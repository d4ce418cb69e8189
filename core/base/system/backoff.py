"""How long to wait before trying again."""

_MOST_DOUBLINGS = 40


def seconds(earlier_waits: int, *, first: float, longest: float) -> float:
    """Each wait is twice the last, up to `longest`."""
    return min(first * 2.0 ** min(earlier_waits, _MOST_DOUBLINGS), longest)
