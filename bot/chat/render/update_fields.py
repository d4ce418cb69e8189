"""Fields of a raw update. Any may be missing or of another type: a stored update must never raise."""

from typing import Any

from core.base.system.text import well_formed


def at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def text_at(value: object, *path: str | int) -> str:
    found = at(value, *path)
    return well_formed(found) if isinstance(found, str) else ""


def id_at(value: object, *path: str | int) -> str:
    found = at(value, *path)
    return str(found) if type(found) is int else ""


def count_at(value: object, *path: str | int) -> int:
    found = at(value, *path)
    return max(found, 0) if type(found) is int else 0


def list_at(value: object, *path: str | int) -> list[Any]:
    found = at(value, *path)
    return found if isinstance(found, list) else []


def storable(value: Any) -> Any:
    """An update that could not be stored would come again for ever, ahead of all the others."""
    if isinstance(value, dict):
        return {well_formed(key): storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    return well_formed(value) if isinstance(value, str) else value
