"""The one place where a file's bytes become text, and where text becomes that file's bytes again."""

import codecs
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from core.base.system.refusal import Refusal

if TYPE_CHECKING:
    from chardet import DetectionDict

BOM = "\ufeff"
MOST_STRAY_NULS = 3

# Those that people's files are in. On a few words, one of the library's many others would win by chance.
_IN_USE = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (850, 874, 932, 949, *range(1250, 1259))),
    *(f"iso8859-{part}" for part in (1, 2, 5, 7, 9, 15)),
    *("big5hkscs", "euc_jis_2004", "euc_kr", "gb18030", "koi8-r", "koi8-u", "mac-roman", "shift_jis_2004"),
)
_META = re.compile(rb"\s*<.*charset", re.IGNORECASE)
RAW_BYTE = re.compile("[\udc80-\udcff]")


class NotText(Refusal):
    def __init__(self) -> None:
        super().__init__("It is not a text file.")


@dataclass(frozen=True)
class TextFile:
    text: str
    """Without its BOM. A byte that the encoding does not have is a lone surrogate, and is written back as it was."""
    encoding: str
    has_bom: bool
    data: bytes = field(repr=False)

    @property
    def is_utf8(self) -> bool:
        return self.encoding == "utf-8"

    @property
    def encoding_name(self) -> str:
        """For people."""
        return self.encoding.upper().replace("CP12", "Windows-12").replace("ISO8", "ISO-8").replace("_", "-")

    def bytes_for(self, text: str) -> bytes:
        """What the file holds with `text` in place of its own. Refuses a character that its encoding lacks."""
        if self.data.isascii() and self.is_utf8 and not text.isascii():
            # Only now does it matter whether the file declares an encoding.
            return decode(self.data, _encoding_of(self.data) or "utf-8")._encoded(text)
        return self._encoded(text)

    def _encoded(self, text: str) -> bytes:
        bom = BOM if self.has_bom else ""
        try:
            data = (bom + text).encode(self.encoding, "surrogateescape")
            if (bom + self.text).encode(self.encoding, "surrogateescape") == self.data:
                return data
        except UnicodeEncodeError as error:
            lacking = error.object[error.start]
            raise Refusal(
                f"It is in {self.encoding_name}, which has no {lacking!r} (U+{ord(lacking):04X}). Write that another "
                "way, or convert the file with a command if the task asks for it."
            ) from None
        # Some East Asian encodings have two spellings of one character, and a line that stays keeps its own.
        spelt = dict(zip(self.text.split("\n"), self.data.split(b"\n"), strict=False))
        return b"\n".join(spelt.get(*line) for line in zip(text.split("\n"), data.split(b"\n"), strict=False))


def decode(data: bytes, encoding: str = "") -> TextFile:
    """In `encoding`, if a person has named one. Raises `NotText`."""
    try:
        encoding = _with_byte_order(data, encoding or ("utf-8" if is_utf8(data) else _encoding_of(data)))
        text = data.decode(encoding, "surrogateescape")
    except (LookupError, UnicodeError):
        raise NotText from None
    return TextFile(text.removeprefix(BOM), encoding, text.startswith(BOM), data)


def readable_patch(patch: str) -> str:
    """What git printed, with each file's lines in that file's encoding. Git leaves them as bytes."""
    return "".join(map(_readable_lines, re.split(r"(?m)^(?=diff --git )", patch)))


def is_utf8(data: bytes) -> bool:
    """Valid UTF-8 is never left to a guess. That also spares most processes the library's 37 MB."""
    with suppress(UnicodeDecodeError):
        return "\0" not in data.decode()
    return False


def _readable_lines(text: str) -> str:
    """Line by line, since a change may convert its file to UTF-8."""
    if not RAW_BYTE.search(text):
        return text
    lines = text.split("\n")
    raw = [line for line in lines if RAW_BYTE.search(line)]
    try:
        read = dict(zip(raw, decode(os.fsencode("\n".join(raw) + "\n")).text.split("\n"), strict=False))
    except NotText:
        return text
    return "\n".join(read.get(line, line) for line in lines)


def _encoding_of(data: bytes) -> str:
    """Empty for a binary file."""
    import chardet

    guesses = chardet.detect_all(
        _sample(data), ignore_threshold=True, max_bytes=len(data) + 1, compat_names=False, include_encodings=_IN_USE
    )
    best = max(guesses, key=_weight)["encoding"]
    return "utf-8" if best == "ascii" else best or ""


def _weight(guess: "DetectionDict") -> float:
    """Left to itself, the library takes some files with "Café crème" for Central European, and it takes no prior."""
    return guess["confidence"] * 1.5 + 0.005 if guess["encoding"] == "cp1252" else guess["confidence"]


def _sample(data: bytes) -> bytes:
    """The library judges by the start of what it gets, so most plain ASCII lines are left out."""
    if data.count(0) > MOST_STRAY_NULS or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data
    lines = data.replace(b"\0", b" ").splitlines(keepends=True)
    return b"".join(lines[:2] + [line for line in lines[2:] if not line.isascii() or _META.match(line)])


def _with_byte_order(data: bytes, encoding: str) -> str:
    """The name of the codec that neither takes a BOM away nor adds one."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return f"{name}-be" if data.startswith(BOM.encode(f"{name}-be")) else f"{name}-le"
    return name
