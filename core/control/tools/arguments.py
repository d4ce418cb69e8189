"""Arguments as models really write them. Small ones fill in every argument, so "", 0 and [] mean "not given"."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from core.base.system.refusal import Refusal


def as_object(given: object, tool: str) -> Mapping[str, Any]:
    try:
        arguments = json.loads(given or "{}") if isinstance(given, str) else given
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, Mapping):
        raise Refusal(f"{tool} takes its arguments as an object. Mend the call.")
    return arguments


def _listed(value: object) -> object:
    if isinstance(value, str):
        value = [part for each in value.strip("[]").split(",") if (part := each.strip(" \"'"))]
    return [value] if value and isinstance(value, int) else value or None


def _snake(value: object) -> object:
    return re.sub(r"[\s-]+", "_", value.strip().lower()) or None if isinstance(value, str) else value


Number = Annotated[int, BeforeValidator(lambda value: value.strip().lstrip("#") if isinstance(value, str) else value)]
OptionalNumber = Annotated[Number | None, BeforeValidator(lambda value: value or None)]
Numbers = Annotated[list[Number] | None, BeforeValidator(_listed)]
Words = Annotated[list[str] | None, BeforeValidator(_listed)]
Paths = Annotated[
    list[str] | None, BeforeValidator(lambda value: [value] if value and isinstance(value, str) else value or None)
]
OptionalText = Annotated[str | None, BeforeValidator(lambda value: value or None)]
LOOSELY = BeforeValidator(_snake)
