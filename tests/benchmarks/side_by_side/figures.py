"""A measure's result, and how it is printed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    measure: str
    unit: str
    values: dict[str, float]
    """The first is the one that is judged."""
    base: float | None = None
    """What it is divided by. With none, the target is for the value itself."""
    target: float | None = None

    @property
    def result(self):
        return next(iter(self.values.values())) / (self.base or 1)

    @property
    def is_missed(self):
        return self.target is not None and self.result > self.target

    def __str__(self):
        digits = {"s": 2, "ms": 1, "MB": 1}.get(self.unit, 0)
        values = ", ".join(f"{name} {value:,.{digits}f}" for name, value in self.values.items())
        result = f"ratio {self.result:.3f}" if self.base else f"count {self.result:.4g}"
        if self.target is not None:
            result += f", target at most {self.target:g}: {'MISSED' if self.is_missed else 'met'}"
        return f"{self.measure} ({self.unit})\n    {values}\n    {result}"
