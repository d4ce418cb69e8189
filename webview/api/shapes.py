"""What the routes share."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Self

import litestar
from pydantic import BaseModel, BeforeValidator, ConfigDict

from core.control.actions.act_result import ActResult

post, delete = partial(litestar.post, status_code=200), partial(litestar.delete, status_code=200)


def _with_a_point(given: object) -> object:
    """In many countries, a phone's number pad has only a comma, and 1.000 is a thousand."""
    if isinstance(given, str) and re.search(r"\.[0-9]{3}$", given):
        raise ValueError(given)
    return re.sub(r",(?=[0-9]{1,2}$)", ".", given) if isinstance(given, str) else given


Credits = Annotated[float, BeforeValidator(_with_a_point)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


@dataclass(frozen=True)
class Done:
    message: str

    @classmethod
    def of(cls, result: ActResult[Any]) -> Self:
        return cls(result.sentence)


@dataclass(frozen=True)
class Secret:
    message: str
    secret: str
