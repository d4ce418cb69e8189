"""Images on their way into Claude Code's conversation, and out of it again."""

import json
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from core.base.engines.common.protocol import Prompt
from core.base.system import atomic_files

_MARK = b'"type":"image"'
_GONE = {"type": "text", "text": "[An image was here. Read its file if you need to see it again.]"}


async def as_messages(prompt: Prompt) -> AsyncIterator[dict[str, Any]]:
    sources = [{"type": "base64", "media_type": each.media_type, "data": each.as_base64} for each in prompt.images]
    content = [*({"type": "image", "source": source} for source in sources), {"type": "text", "text": prompt.text}]
    yield {"type": "user", "message": {"role": "user", "content": content}, "parent_tool_use_id": None}


def drop_from(transcript: Path) -> bool:
    """Claude Code would send each image again with every later request. Returns whether there were any."""
    data = transcript.read_bytes()
    if _MARK not in data:
        return False
    lighter = b"\n".join(_without_images(line) if _MARK in line else line for line in data.split(b"\n"))
    if lighter == data:
        return False
    atomic_files.write(transcript, lighter, transcript.stat().st_mode & 0o777)
    return True


def _without_images(line: bytes) -> bytes:
    try:
        entry = json.loads(line, object_hook=lambda block: _GONE if _is_image(block) else block)
    except ValueError:
        return line
    return line if entry == json.loads(line) else json.dumps(entry, separators=(",", ":")).encode()


def _is_image(block: dict[str, Any]) -> bool:
    return block.get("type") == "image" and "source" in block
