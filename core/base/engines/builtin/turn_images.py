"""The images of one turn on the built-in engine. They join its requests, and never the stored conversation."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic_ai.messages import BinaryContent, ModelMessage, ModelRequest, ToolReturnPart, UserPromptPart

from core.base.engines.common.images import MOST_AT_ONCE, REFUSED
from core.base.engines.common.protocol import Image


class Gallery:
    def __init__(self) -> None:
        self._hung: list[tuple[ModelMessage, Image]] = []

    def __bool__(self) -> bool:
        return bool(self._hung)

    def hang(self, message: ModelMessage, images: Sequence[Image]) -> None:
        self._hung = [*self._hung, *((message, image) for image in images)][-MOST_AT_ONCE:]

    def illustrate(self, history: list[ModelMessage]) -> list[ModelMessage]:
        return [self._with_images(message) for message in history] if self._hung else history

    def take_down(self, history: list[ModelMessage]) -> None:
        """Go on without the images, and tell the model so."""
        self._hung.clear()
        part = history[-1].parts[-1]
        if isinstance(part, UserPromptPart | ToolReturnPart):
            part.content = f"{part.content}\n\n{REFUSED}"

    def _with_images(self, message: ModelMessage) -> ModelMessage:
        shown = [BinaryContent(each.data, media_type=each.media_type) for by, each in self._hung if by is message]
        if not shown or not isinstance(message, ModelRequest):
            return message
        part = message.parts[-1]
        if isinstance(part, UserPromptPart):  # some chat templates refuse two user messages in a row
            return replace(message, parts=[UserPromptPart([str(part.content), *shown])])
        return replace(message, parts=[*message.parts, UserPromptPart(["[The images that you read:]", *shown])])
