"""Shades of a workspace's accent that can be read, whatever colour its owner chose."""

LEAST_CONTRAST = 4.6
# The surfaces of base.css that are hardest to read the accent on.
DIMMEST_LIGHT, BRIGHTEST_DARK = "#dfe2e8", "#343843"


def stylesheet(accent: str) -> str:
    light, dark = readable(accent, DIMMEST_LIGHT), readable(accent, BRIGHTEST_DARK)
    return f":root{{--accent:{light}}}@media (prefers-color-scheme:dark){{:root{{--accent:{dark}}}}}"


def readable(colour: str, on: str) -> str:
    """Mixed with only as much black or white as it takes."""
    end = 0 if _luminance(on) > 0.2 else 1
    shades = (
        "#" + bytes(round(255 * each + 2.55 * share * (end - each)) for each in _channels(colour)).hex()
        for share in range(101)
    )
    return next(shade for shade in shades if contrast(shade, on) >= LEAST_CONTRAST)


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: str) -> float:
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in _channels(colour))
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _channels(colour: str) -> list[float]:
    return [each / 255 for each in bytes.fromhex(colour[1:])]
