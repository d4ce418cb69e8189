"""Images, made small enough for any model."""

import asyncio
import io
import re
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.engines.common.protocol import BadLogin, EngineFailure, Image
from core.base.system.refusal import Refusal

if TYPE_CHECKING:
    import PIL.Image

MOST_AT_ONCE = 20
LONGEST_SIDE = 1568  # providers scale down to about this anyway
MOST_BYTES = 750_000
MOST_PIXELS = 85_000_000

REFUSED = "[The model that you run on did not accept the images, so you cannot see them. Say so if it matters.]"

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF")  # for some others Pillow runs a program
_SUFFIXES = {".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff"}
_SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP", re.DOTALL)
_ABOUT_IMAGES = re.compile(r"image|\bvision|multi-?modal", re.IGNORECASE)


class Unshowable(Refusal):
    """The message is the reason alone."""


def is_image(path: Path) -> bool:
    if path.suffix.lower() in _SUFFIXES:
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return bool(_SIGNATURE.match(file.read(12)))
    except OSError:
        return False


async def load(path: Path) -> Image:
    if not path.is_file():
        raise Unshowable("there is no such file")
    return await asyncio.to_thread(_load, path)


async def shrunk(data: bytes) -> Image:
    return await asyncio.to_thread(_load, io.BytesIO(data))


def may_have_caused(failure: EngineFailure) -> bool:
    """Servers refuse images in many words, and some with a status that says to try again."""
    if isinstance(failure, BadLogin):
        return False
    return not failure.passing or bool(_ABOUT_IMAGES.search(str(failure)))


def _load(file: Path | io.BytesIO) -> Image:
    import PIL.Image

    try:
        with PIL.Image.open(file, formats=_FORMATS) as opened:
            return _encoded(_upright_and_small(opened), lossless=opened.format not in ("JPEG", "MPO"))
    except PIL.Image.DecompressionBombError:
        raise Unshowable("it has too many pixels to open safely") from None
    except Exception as error:  # a broken file can make a decoder raise nearly anything
        raise Unshowable("it is broken, or not an image") from error


def _upright_and_small(picture: "PIL.Image.Image") -> "PIL.Image.Image":
    import PIL.Image
    import PIL.ImageOps

    picture.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))  # a JPEG is then decoded at a fraction of its size
    if picture.width * picture.height > MOST_PIXELS:
        raise PIL.Image.DecompressionBombError
    if picture.mode not in ("RGB", "RGBA", "L"):
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    picture = PIL.ImageOps.exif_transpose(picture)
    # A new image has none of the metadata, such as where a photo was taken.
    flat = PIL.Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    return flat


def _encoded(picture: "PIL.Image.Image", *, lossless: bool) -> Image:
    """A screenshot stays sharp if it fits."""
    attempts = ([("png", 0)] if lossless else []) + [("jpeg", quality) for quality in (85, 60, 35, 15)]
    for kind, quality in attempts:
        picture.save(buffer := io.BytesIO(), kind, quality=quality)
        if buffer.tell() <= MOST_BYTES:
            break
    return Image(buffer.getvalue(), f"image/{kind}")
