import io

import pytest
from PIL import Image, ImageColor

from core.base.browser.side_by_side import HEADING, MARGIN, MARK, SCREEN, TALLEST, WIDTH, pair_of

RED = (255, 0, 0)


def page(height, red_at=None, red_height=100):
    """With stripes, so that whatever has moved differs."""
    picture = Image.new("RGB", (WIDTH, height), "white")
    for row in range(0, height, 70):
        picture.paste((0, 0, row % 251), (0, row, WIDTH, row + 5))
    if red_at is not None:
        longer = Image.new("RGB", (WIDTH, height + red_height), RED)
        longer.paste(picture.crop((0, 0, WIDTH, red_at)))
        longer.paste(picture.crop((0, red_at, WIDTH, height)), (0, red_at + red_height))
        picture = longer
    picture.save(buffer := io.BytesIO(), "png")
    return buffer.getvalue()


def red_rows(pair):
    sheet = Image.open(io.BytesIO(pair.png))
    columns = (MARGIN + 5, WIDTH + 2 * MARGIN + 5)
    return [sum(sheet.getpixel((x, y)) == RED for y in range(sheet.height)) for x in columns], sheet.height


@pytest.mark.parametrize("at", [0, 900, 3000, 5000])
def test_what_was_added_or_removed_is_on_one_screen_however_far_down_it_is(at):
    one_screen = HEADING + SCREEN + MARGIN
    assert red_rows(pair_of(page(5000), page(5000, at), "Before")) == ([0, 100], one_screen)
    assert red_rows(pair_of(page(5000, at), page(5000), "Before")) == ([100, 0], one_screen)


def test_a_long_difference_is_shown_from_its_start_and_stays_readable():
    (_, red), height = red_rows(pair_of(page(3000), page(3000, 2000, 4000), "Before"))
    assert height == HEADING + TALLEST + MARGIN and 1500 < red < TALLEST


@pytest.mark.parametrize(("at", "height"), [(0, 4), (900, 100), (3000, 4), (5000, 4), (2000, 4000)])
def test_the_frame_is_marked_beside_the_difference_and_nowhere_far_from_it(at, height):
    sheet = Image.open(io.BytesIO(pair_of(page(5000), page(5000, at, height), "Before").png))
    marked = {y for y in range(sheet.height) if sheet.getpixel((WIDTH + MARGIN + 5, y)) == ImageColor.getrgb(MARK)}
    red = {y for y in range(sheet.height) if sheet.getpixel((WIDTH + 2 * MARGIN + 5, y)) == RED}
    assert red and red <= marked and 30 <= len(marked) <= len(red) + 60


def test_only_pages_that_were_both_seen_can_be_the_same():
    assert pair_of(page(2000), page(2000), "Before").is_same
    assert not pair_of(b"", page(2000), "Before: did not open").is_same
