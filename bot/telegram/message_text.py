"""A message's text or caption, read together with its entities."""

from dataclasses import dataclass

from bot.chat.render.update_fields import at, count_at, id_at, list_at, text_at
from bot.telegram.rich_messages import as_markdown


@dataclass(frozen=True)
class Identity:
    id: str
    username: str


def read_words(message: object, us: Identity | None = None) -> tuple[str, bool]:
    """The words, with each link's address after its label, and whether a mention of `us` was taken out of them."""
    if not text_at(message, "text") and (rich := as_markdown(at(message, "rich_message"))):
        mention = f"@{us.username}" if us else ""
        return (rich.replace(mention, "").strip(), True) if mention and mention in rich else (rich, False)
    key, entities_key = ("text", "entities") if text_at(message, "text") else ("caption", "caption_entities")
    units, mentioned = text_at(message, key).encode("utf-16-le"), False
    # From the end, so that no change moves an entity that is yet to come.
    for entity in sorted(list_at(message, entities_key), key=_end, reverse=True):
        start, end = count_at(entity, "offset") * 2, _end(entity) * 2
        if at(entity, "type") == "text_link" and (address := text_at(entity, "url")):
            units = units[:end] + f" ({address})".encode("utf-16-le") + units[end:]
        elif us and _names(us, entity, _decoded(units[start:end])):
            units, mentioned = _without(_decoded(units[:start]), _decoded(units[end:])).encode("utf-16-le"), True
    text = _decoded(units)
    return text.strip() if mentioned else text, mentioned


def _names(us: Identity, entity: object, covered: str) -> bool:
    if at(entity, "type") == "text_mention":
        return id_at(entity, "user", "id") == us.id
    return at(entity, "type") == "mention" and covered.lower() == f"@{us.username}".lower()


def _without(before: str, after: str) -> str:
    """Closes the gap that a mention leaves: "@crew_bot, look" is "look"."""
    if not before:
        return after.lstrip(",:")
    return before + after.removeprefix(" ") if before[-1].isspace() else before + after


def _end(entity: object) -> int:
    return count_at(entity, "offset") + count_at(entity, "length")


def _decoded(units: bytes) -> str:
    return units.decode("utf-16-le", "replace")
