"""The words of a Slack message, as a reader sees them. Any field may be missing or of another type."""

import re
from textwrap import indent

from bot.chat.render.update_fields import at, list_at, text_at

MENTION = re.compile(r"<@(\w+)>")
"""It is left in the text until the person's name has been looked up."""
_TOKEN = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_ENTITY = re.compile("&(amp|lt|gt);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">"}


def mentions(message: object, user: str) -> bool:
    return any(token[1] == f"@{user}" for token in _TOKEN.finditer(text_at(message, "text")))


def typed(message: object, bot: str) -> str:
    """What its writer typed, without any mention of the bot."""
    text = re.sub(rf"<@{re.escape(bot)}(?:\|[^<>]*)?>[:,]? ?", "", text_at(message, "text"))
    return readable(text).strip()


def readable(text: str) -> str:
    return unescaped(_TOKEN.sub(_readable, text))


def unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: _ENTITIES[entity[1]], text)


def shares(message: object) -> list[object]:
    """The messages that were forwarded with it."""
    return [each for each in list_at(message, "attachments") if at(each, "is_share") or at(each, "is_msg_unfurl")]


def with_shares(words: str, message: object) -> str:
    parts = [words]
    for share in shares(message):
        writer, text = text_at(share, "author_name") or "somebody", readable(text_at(share, "text"))
        parts.append(f"(Forwarded, and so the words of {writer}:)\n{indent(text, '> ', lambda line: True)}")
    return "\n\n".join(filter(None, parts))


def shown(message: object, bot: str) -> str:
    """Of anybody's message. An app says what it has to say in blocks and attachments, and little in `text`."""
    if not at(message, "bot_id"):
        return with_shares(typed(message, bot), message)
    lines = [_of_block(block) for block in list_at(message, "blocks")]
    lines = lines if any(lines) else [readable(text_at(message, "text"))]
    for each in list_at(message, "attachments"):
        told = [readable(text_at(each, name)) for name in ("pretext", "title", "text")]
        told += [f"{text_at(field, 'title')}: {readable(text_at(field, 'value'))}" for field in list_at(each, "fields")]
        told += map(_of_block, list_at(each, "blocks"))
        lines += told if any(told) else [readable(text_at(each, "fallback"))]
    return "\n".join(filter(None, lines))


def first_button(message: object) -> str:
    rows = (block for block in list_at(message, "blocks") if at(block, "type") == "actions")
    return text_at(next(rows, None), "elements", 0, "value")


def _of_block(block: object) -> str:
    if at(block, "type") != "rich_text":
        texts = [text_at(block, "text", "text"), *(text_at(field, "text") for field in list_at(block, "fields"))]
        return readable("\n".join(filter(None, texts)))
    parts = list_at(block, "elements")
    lines = (each for part in parts for each in (list_at(part, "elements") if _is_list(part) else [part]))
    return "\n".join(
        "".join(text_at(each, "text") or text_at(each, "url") for each in list_at(line, "elements")) for line in lines
    )


def _is_list(part: object) -> bool:
    return bool(at(part, "type") == "rich_text_list")


def _readable(token: re.Match[str]) -> str:
    target, label = token[1], token[2] or ""
    if target.startswith("@"):
        return f"<{target}>"
    if target.startswith("#"):
        return f"#{label}" if label else target
    if target.startswith("!"):
        return label or f"@{target[1:]}"
    # Slack makes a link of whatever looks like a host or an address, such as main.py or git@example.com.
    if label and target in (label, f"http://{label}", f"https://{label}", f"mailto:{label}", f"tel:{label}"):
        return label
    return f"[{label}]({target})" if label else target
