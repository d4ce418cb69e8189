"""A rich message, which has blocks in place of a text, as Markdown."""

from textwrap import indent

from bot.chat.render.update_fields import at, count_at, list_at, text_at

DEEPEST = 20
MARKS = {"bold": "**", "italic": "_", "code": "`", "strikethrough": "~~"}


def as_markdown(rich_message: object) -> str:
    return _blocks(rich_message, DEEPEST)


def _blocks(holder: object, depth: int) -> str:
    blocks = list_at(holder, "blocks") if depth else []
    return "\n\n".join(filter(None, (_block(each, depth - 1) for each in blocks)))


def _block(block: object, depth: int) -> str:
    """One of a kind that is new to us gives whatever words it has."""
    text = _text(at(block, "text"), depth)
    match at(block, "type"):
        case "heading":
            return f"{'#' * min(max(count_at(block, 'size'), 1), 6)} {text}"
        case "pre":
            return f"```{text_at(block, 'language')}\n{text}\n```"
        case "list":
            return "\n".join(_item(each, depth) for each in list_at(block, "items"))
        case "table":
            rows = [[_text(at(cell, "text"), depth) for cell in list_at(row)] for row in list_at(block, "cells")]
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)
        case "blockquote" | "pullquote":
            return indent(text or _blocks(block, depth), "> ")
    media = "(A file was here, which was not fetched.)" if at(block, "photo") or at(block, "document") else ""
    summary, caption = _text(at(block, "summary"), depth), _text(at(block, "caption"), depth)
    return "\n".join(filter(None, [summary, text, text_at(block, "expression"), _blocks(block, depth), media, caption]))


def _item(item: object, depth: int) -> str:
    label = text_at(item, "label") if any(map(str.isalnum, text_at(item, "label"))) else "-"
    box = ("[x] " if at(item, "is_checked") else "[ ] ") if at(item, "has_checkbox") else ""
    return f"{label} {box}{indent(_blocks(item, depth), '  ').lstrip()}"


def _text(text: object, depth: int) -> str:
    if isinstance(text, str) or not (text and depth):
        return text if isinstance(text, str) else ""
    if isinstance(text, list):
        return "".join(_text(each, depth - 1) for each in text)
    words = _text(at(text, "text"), depth - 1) or text_at(text, "expression") or text_at(text, "alternative_text")
    mark, address = MARKS.get(text_at(text, "type"), ""), text_at(text, "url")
    return f"{mark}{words}{mark}" + (f" ({address})" if address and address != words else "")
