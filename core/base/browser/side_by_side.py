"""Two pictures of a whole page, made into one that shows the part which differs."""

import io
from dataclasses import dataclass

from PIL import Image, ImageChops, ImageDraw, ImageFont

from core.base.system.refusal import Refusal

WIDTH, SCREEN = 780, 1688
"""Of a phone, in pixels."""
TALLEST = 2200
CONTEXT = 400
"""What is kept above and below a difference."""
MARGIN, HEADING, LETTERS = 24, 104, 56
MOST_PIXELS = 40_000_000
NOISE = 8
"""Of 255. Text is not always smoothed alike."""
FRAME, BEFORE, AFTER, MARK = "#1f2430", "#b8bfcc", "#ffffff", "#ffb000"
SHORTEST_MARK = 60


@dataclass(frozen=True)
class Pair:
    png: bytes
    is_same: bool


def pair_of(before: bytes, after: bytes, before_label: str) -> Pair:
    """With no picture of `before`, its half stays empty. This takes a moment, so call it in a thread."""
    new = _opened(after)
    old = _opened(before) if before else None
    differing = _differing_rows(old, new) if old else range(SCREEN)
    shown = _rows_to_show(differing or range(SCREEN), max(new.height, old.height if old else 0))
    sheet = Image.new("RGB", (2 * WIDTH + 3 * MARGIN, HEADING + len(shown) + MARGIN), FRAME)
    font = ImageFont.load_default(LETTERS)
    for left, page, label, colour in ((MARGIN, old, before_label, BEFORE), (WIDTH + 2 * MARGIN, new, "After", AFTER)):
        ImageDraw.Draw(sheet).text((left + WIDTH / 2, HEADING / 2), label, colour, font, anchor="mm")
        if page and page.height > shown.start:
            sheet.paste(page.crop((0, shown.start, WIDTH, min(shown.stop, page.height))), (left, HEADING))
    if old and differing:
        _mark(sheet, differing.start - shown.start, differing.stop - shown.start)
    sheet.save(buffer := io.BytesIO(), "png")
    return Pair(buffer.getvalue(), is_same=not differing)


def _mark(sheet: Image.Image, top: int, bottom: int) -> None:
    """In the frame, at the height of the difference, since one changed word is hard to find on a phone."""
    spare = max(0, SHORTEST_MARK - (bottom - top)) // 2
    top, bottom = HEADING + max(0, top - spare), min(sheet.height - MARGIN, HEADING + bottom + spare)
    for left in (0, WIDTH + MARGIN, 2 * (WIDTH + MARGIN)):
        sheet.paste(MARK, (left, top, left + MARGIN, bottom))


def _opened(png: bytes) -> Image.Image:
    """A page that is wider than the phone is shrunk to fit, as the phone does it."""
    with Image.open(io.BytesIO(png), formats=["PNG"]) as page:
        if page.width * page.height > MOST_PIXELS or page.height * WIDTH * WIDTH > MOST_PIXELS * page.width:
            raise Refusal("The page's picture is too large.")
        return page.convert("RGB").resize((WIDTH, max(1, page.height * WIDTH // page.width)))


def _differing_rows(old: Image.Image, new: Image.Image) -> range:
    """Less the start and the end that they share, since whatever follows an addition has only moved down."""
    common, tallest = min(old.height, new.height), max(old.height, new.height)
    from_top = _difference(*(page.crop((0, 0, WIDTH, common)) for page in (old, new)))
    if old.height == new.height:
        return from_top
    from_bottom = _difference(*(page.crop((0, page.height - common, WIDTH, page.height)) for page in (old, new)))
    first = from_top.start if from_top else common
    return range(first, max(first, from_bottom.stop) + tallest - common)


def _difference(one: Image.Image, other: Image.Image) -> range:
    box = ImageChops.difference(one, other).point(lambda level: 255 if level > NOISE else 0).getbbox()
    return range(box[1], box[3]) if box else range(0)


def _rows_to_show(differing: range, height: int) -> range:
    """The first screen if all of the difference is on it, since that is the one that people know."""
    if differing.stop <= SCREEN:
        return range(min(SCREEN, height))
    top = max(0, min(differing.start - CONTEXT, height - SCREEN))
    return range(top, min(height, top + TALLEST, max(top + SCREEN, differing.stop + CONTEXT)))
