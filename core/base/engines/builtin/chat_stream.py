"""Chat completions as servers other than OpenAI's stream them."""

import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from openai.types.chat import ChatCompletionMessageParam
from openai.types.chat.chat_completion_chunk import ChatCompletionChunk, ChoiceDeltaToolCall
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse

_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Google documents for a call that another model made."""


@dataclass
class _Call:
    number: int
    id: str
    name: str = ""
    arguments: str = ""

    def is_followed_by(self, call_id: str, name: str) -> bool:
        """Whether a piece with that id and name begins another call."""
        if not (name and self.name):
            return False
        if call_id and self.id and call_id != self.id:
            return True
        try:
            return isinstance(json.loads(self.arguments), dict)
        except (ValueError, RecursionError):
            return False


class _Stream(OpenAIStreamedResponse):
    """Gemini and Ollama have given parallel calls one index, and some servers repeat a call's name in every piece."""

    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        latest: dict[int, _Call] = {}
        async for chunk in super().validate_chunks():
            for choice in chunk.choices or []:
                for piece in (choice.delta and choice.delta.tool_calls) or []:
                    _renumber(piece, latest)
            yield chunk


def _renumber(piece: ChoiceDeltaToolCall, latest: dict[int, _Call]) -> None:
    name = (piece.function and piece.function.name) or ""
    call = latest.get(piece.index)
    if call is None or call.is_followed_by(piece.id or "", name):
        number = max((each.number for each in latest.values()), default=-1) + 1
        call = latest[piece.index] = _Call(number, piece.id or "")
    if piece.function:
        if name == call.name:
            piece.function.name = None
        call.name += piece.function.name or ""
        call.arguments += piece.function.arguments or ""
    piece.index = call.number


class ChatModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _Stream


class GeminiModel(ChatModel):
    """It refuses to go on from a call that has no signature, as when it takes over from another model in mid-turn."""

    def _map_model_response(self, message: ModelResponse) -> ChatCompletionMessageParam | None:
        mapped = super()._map_model_response(message)
        fields: dict[str, Any] = dict(mapped or {})
        if calls := fields.get("tool_calls"):
            calls[0].setdefault("extra_content", _UNSIGNED)
        return mapped
