"""Buttons in rows that suit a phone."""

from collections.abc import Sequence
from typing import Any

from bot.chat.render.platform import Button
from core.base.system.text import well_formed

_ROW_CHARACTERS = 30
_ROW_BUTTONS = 3


def inline_keyboard(buttons: Sequence[Button]) -> dict[str, Any]:
    rows: list[list[Button]] = []
    for button in buttons:
        if rows and _fits([*rows[-1], button]):
            rows[-1].append(button)
        else:
            rows.append([button])
    return {"inline_keyboard": [[_draw(button) for button in row] for row in rows]}


def _draw(button: Button) -> dict[str, Any]:
    effect = {"web_app": {"url": button.data}} if button.opens_app else {"callback_data": button.data}
    return {"text": well_formed(button.label), **effect}


def _fits(row: list[Button]) -> bool:
    # The buttons of a row are equally wide, so its longest label decides.
    return len(row) <= _ROW_BUTTONS and len(row) * max(len(button.label) for button in row) <= _ROW_CHARACTERS
