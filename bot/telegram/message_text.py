"""A message's text or caption, read together with its entities."""

import re
from dataclasses import dataclass
from functools import reduce

from bot.chat.render.rich_text import utf16_length
from bot.chat.render.update_fields import at, count_at, id_at, list_at, text_at
from bot.telegram.rich_messages import MARKS, as_markdown

_CUT = "\0"
"""Goes around a mention that is taken out. No text that we read holds one."""
_FIRST_WORD = re.compile(r"[\s,:]*([/@])([\w.+-]+)(?:@\w+)?(?=\s|$|[,:])")
_TAKE_PROSE = ("new", "btw", "comment", "plan", "mail", "hub", "memory", "skill", "undo")
"""The commands whose argument is read by a person or a model."""


@dataclass(frozen=True)
class Identity:
    id: str
    username: str


def read_words(message: object, us: Identity | None = None, *, as_typed: bool = False) -> tuple[str, bool]:
    """The words as Markdown, and whether a mention of `us` was taken out of them. `as_typed` leaves out the marks."""
    if not text_at(message, "text") and (rich := as_markdown(at(message, "rich_message"))):
        mention = f"@{us.username}" if us else ""
        return (rich.replace(mention, "").strip(), True) if mention and mention in rich else (rich, False)
    key, entities_key = ("text", "entities") if text_at(message, "text") else ("caption", "caption_entities")
    units = text_at(message, key).encode("utf-16-le")
    entities = list_at(message, entities_key)
    mentions = [each for each in entities if us and _names(us, each, _covered(units, each))]
    marked = [] if as_typed else _marked(_decoded(units), [each for each in entities if each not in mentions], mentions)
    # Where several end at one place the innermost closes first, and where several begin the outermost opens first.
    insertions: list[tuple[int, int, int, str]] = []
    for order, entity in enumerate(sorted(entities, key=lambda each: (_start(each), -_end(each)))):
        if at(entity, "type") == "text_link" and (address := text_at(entity, "url")):
            insertions.append((_end(entity), 0, -order, f" ({address})"))
        elif entity in mentions:
            insertions += [(_start(entity), 2, order, _CUT), (_end(entity), -1, order, _CUT)]
        elif entity in marked:
            insertions += [
                (place, int(opens), order if opens else -order, mark) for place, opens, mark in _marks(units, entity)
            ]
    for place, _, _, mark in sorted(insertions, reverse=True):
        units = units[: place * 2] + mark.encode("utf-16-le") + units[place * 2 :]
    if not mentions:
        return _decoded(units), False
    return reduce(_without, _decoded(units).split(_CUT)[::2]).strip(), True


def _marked(text: str, entities: list[object], mentions: list[object]) -> list[object]:
    """Text that is copied from the bot keeps its styles, which must not hide a command, a name or an argument."""
    first = _FIRST_WORD.match(text, _end(mentions[0]) if mentions and not _start(mentions[0]) else 0)
    if first is None:
        return entities
    if first[1] == "/" and first[2].lower() not in _TAKE_PROSE:
        return []
    return [each for each in entities if _start(each) >= first.end()]


def _marks(units: bytes, entity: object) -> list[tuple[int, bool, str]]:
    """Each with its place, and whether it opens."""
    kind, covered, start, end = text_at(entity, "type"), _covered(units, entity), _start(entity), _end(entity)
    if not covered.strip():
        return []
    ticks = "`" * (max(map(len, re.findall("`+", covered)), default=0) + 1)
    if kind == "pre":
        fence = max(ticks, "```", key=len)
        before = "" if _decoded(units[: start * 2])[-1:] in ("", "\n") else "\n"
        after = "" if _decoded(units[end * 2 :])[:1] in ("", "\n") else "\n"
        return [(start, True, f"{before}{fence}{text_at(entity, 'language')}\n"), (end, False, f"\n{fence}{after}")]
    if kind in ("blockquote", "expandable_blockquote"):
        line_starts = [0, *(utf16_length(covered[: each.end()]) for each in re.finditer("\n(?=.)", covered))]
        return [(start + each, True, "> ") for each in line_starts]
    start += utf16_length(covered) - utf16_length(covered.lstrip())
    end = start + utf16_length(covered.strip())
    if kind == "code":
        gap = " " if len(ticks) > 1 else ""
        return [(start, True, ticks + gap), (end, False, gap + ticks)]
    return [(start, True, MARKS[kind]), (end, False, MARKS[kind])] if kind in MARKS else []


def _names(us: Identity, entity: object, covered: str) -> bool:
    if at(entity, "type") == "text_mention":
        return id_at(entity, "user", "id") == us.id
    return at(entity, "type") == "mention" and covered.lower() == f"@{us.username}".lower()


def _without(before: str, after: str) -> str:
    """Closes the gap that a mention leaves: "@crew_bot, look" is "look"."""
    if not before:
        return after.lstrip(",:")
    return before + after.removeprefix(" ") if before[-1].isspace() else before + after


def _covered(units: bytes, entity: object) -> str:
    return _decoded(units[_start(entity) * 2 : _end(entity) * 2])


def _start(entity: object) -> int:
    return count_at(entity, "offset")


def _end(entity: object) -> int:
    return count_at(entity, "offset") + count_at(entity, "length")


def _decoded(units: bytes) -> str:
    return units.decode("utf-16-le", "replace")
