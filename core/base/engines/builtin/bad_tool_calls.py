"""Tool calls that a small model gets wrong. It is corrected, a few times in a row at most."""

import re

from pydantic_ai.messages import ModelResponse, ToolCallPart

from core.base.engines.common.cut_answers import MOST_PIECES
from core.base.engines.common.protocol import Brief, EngineFailure, Incapable

MOST_CORRECTIONS = 3
CORRECTION = (
    "[From pocketcrew]\nThat tool call could not be read, so nothing ran. Make it again as a real tool call, "
    "not as text, with one JSON object as its arguments."
)
_MARKED = re.compile(
    r"<\|?(?:\w{1,20}:)?tool_call|<function=|<invoke name=|\[TOOL_CALLS\]|<\|python_tag\|>|<.tool.calls?.begin.>"
    r"|<\|channel\|>\w{1,20} to=|<.DSML.invoke"
)
"""How Hermes, Qwen, GLM, Kimi, Gemma, MiniMax, Mistral, Llama, DeepSeek and gpt-oss begin a call."""
_BARE = re.compile(
    r"(?:```\w*+\s*+)?\[?\s*+"
    r"""(?:\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?"name"\s*:\s*"(\w+)"|(?:print\()?(\w+)\(\w+=)"""
)
"""A whole answer that is a call in JSON or in Python."""
_QUOTED = re.compile(r"(?<=[^\s])\s{0,9}```[^`]*```|`[^`\n]+`")


class Unparsed(EngineFailure):
    """The server could not read the call that its model wrote."""


class Corrections:
    def __init__(self, brief: Brief) -> None:
        self._model = brief.model
        tools = (*brief.tools, *brief.unlisted_tools)
        self._required = {tool.name: set(tool.parameters.get("required", ())) for tool in tools}
        self._in_a_row = self._cuts = 0

    def is_call_as_text(self, response: ModelResponse) -> bool:
        """A mark that is quoted as code, in an answer that has other words, is only being talked about."""
        text = "" if response.tool_calls else (response.text or "").strip()
        bare = _BARE.match(text)
        return bool(_MARKED.search(_QUOTED.sub("", text)) or (bare and (bare[1] or bare[2]) in self._required))

    def count_cut(self) -> bool:
        """Whether so many responses in a row have been cut off that it is no use asking again."""
        self._cuts += 1
        return self._cuts >= MOST_PIECES

    def count(self, response: ModelResponse | None) -> None:
        """Raises when the model has been corrected often enough. None is a response that the server could not read."""
        self._cuts = 0
        is_sound = response and (
            any(map(self._is_sound, response.tool_calls)) if response.tool_calls else not self.is_call_as_text(response)
        )
        self._in_a_row = 0 if is_sound else self._in_a_row + 1
        if self._in_a_row > MOST_CORRECTIONS:
            raise Incapable(
                f"{self._model} made {self._in_a_row} malformed tool calls in a row, though it was corrected. "
                "It may be too small for this work: /model chooses another."
            )

    def _is_sound(self, call: ToolCallPart) -> bool:
        """The tool's result tells the model what was wrong with one that is not."""
        arguments = call.args_as_dict().keys()
        required = self._required.get(call.tool_name)
        return required is not None and required <= arguments and "INVALID_JSON" not in arguments
