"""Sizes in a model's window, reckoned without its tokenizer."""

import json
from collections.abc import Sequence

from core.base.engines.common.protocol import ToolSpec

BYTES_A_TOKEN = 3  # prose takes about four, so this errs on the safe side
SMALL_WINDOW = 65_536


def tokens_in(text: str) -> int:
    """Many tokenizers give each digit a token of its own."""
    data = text.encode(errors="replace")
    rest = len(data.translate(None, b"0123456789"))
    return len(data) - rest + rest // BYTES_A_TOKEN


def tokens_of_prompt(instructions: str, tools: Sequence[ToolSpec]) -> int:
    return tokens_in(instructions + json.dumps([vars(tool) for tool in tools]))


def is_small(window: int) -> bool:
    return 0 < window < SMALL_WINDOW


def share(window: int, most: int) -> int:
    """How many characters one thing, such as a tool's result, may take: `most`, or a tenth of a small window."""
    return min(most, window * BYTES_A_TOKEN // 10) if is_small(window) else most
