"""Images, as they are prepared for a model."""

import io
import os
import random

import PIL.Image
import pytest

from core.base.engines.common import images


async def shown(path):
    return PIL.Image.open(io.BytesIO((await images.load(path)).data))


async def test_a_photo_is_turned_upright_and_loses_its_metadata(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Phone"
    PIL.Image.new("RGB", (4000, 2000)).save(tmp_path / "a.jpg", exif=exif)
    picture = await shown(tmp_path / "a.jpg")
    assert (picture.size, dict(picture.getexif())) == ((784, 1568), {})


async def test_an_image_that_is_heavy_in_bytes_is_made_light(tmp_path):
    PIL.Image.frombytes("RGB", (1500, 1500), random.Random(0).randbytes(1500 * 1500 * 3)).save(tmp_path / "a.png")
    assert len((await images.load(tmp_path / "a.png")).data) <= images.MOST_BYTES


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
async def test_what_is_transparent_is_shown_on_white(tmp_path, mode):
    PIL.Image.new(mode, (4, 4)).save(tmp_path / "no-suffix", "png")
    assert images.is_image(tmp_path / "no-suffix")
    assert (await shown(tmp_path / "no-suffix")).getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_000, 14_000])
async def test_a_decompression_bomb_is_not_opened(tmp_path, side):
    PIL.Image.new("1", (side, side)).save(tmp_path / "a.png")
    with pytest.raises(images.Unshowable, match="too many pixels"):
        await images.load(tmp_path / "a.png")


async def test_a_pipe_is_never_waited_on(tmp_path):
    os.mkfifo(tmp_path / "a.png")
    with pytest.raises(images.Unshowable):
        await images.load(tmp_path / "a.png")
