"""A changed file, as the helper process gets it."""

import os
from dataclasses import dataclass

from rapidfuzz.distance import Indel


@dataclass(frozen=True)
class ChangedFile:
    path: str
    before: str | None
    after: str | None
    """None where there is no such file. Bytes that are not UTF-8 are lone surrogates, so offsets can be had back."""

    def added_lines(self) -> dict[int, str]:
        """By number, from 1. A line that is only indented otherwise is not among them."""
        old, new = (self.before or "").split("\n"), (self.after or "").split("\n")
        steps = Indel.editops([line.strip() for line in old], [line.strip() for line in new])
        return {step.dest_pos + 1: new[step.dest_pos] for step in steps if step.tag == "insert"}


def bytes_of(text: str | None) -> bytes:
    return os.fsencode(text or "")
