"""Reasoning that arrives as text. A chat template often opens it for the model, so that only its end is marked."""

import re

from pydantic_ai.messages import ModelResponse, TextPart

_END = re.compile(
    r"(?<!`)(?:</(?:seed:)?think(?:ing)?>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>|<channel\|>)(?!`)"
)


def after_them(text: str) -> str | None:
    """None if no reasoning ends in it. A mark in backticks, or in a block of code, is only being talked about."""
    for match in _END.finditer(text):
        if text.count("```", 0, match.start()) % 2 == 0:
            return text[match.end() :].lstrip()
    return None


def remove_from(response: ModelResponse) -> bool:
    """Returns whether there were any."""
    texts = [part for part in response.parts if isinstance(part, TextPart)]
    if (answer := after_them("".join(part.content for part in texts))) is None:
        return False
    others = [part for part in response.parts if not isinstance(part, TextPart)]
    place = response.parts.index(texts[0])
    response.parts = [*others[:place], TextPart(answer), *others[place:]]
    return True
