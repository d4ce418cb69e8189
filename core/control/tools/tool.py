"""What a tool is: a function whose signature and docstring are all that the model is told."""

import inspect
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from core.base.engines.common.protocol import Image, ToolSpec
from core.base.sandbox.command_group import CommandGroup
from core.base.sandbox.machine import Machine
from core.base.sandbox.views import Views
from core.base.system.refusal import Refusal
from core.team.turns import call_ledger
from core.team.turns.leases import Lease
from core.team.workspace.sources import Source
from core.work.forge.local_model import LocalModel
from core.work.issues.issues import Issue

if TYPE_CHECKING:
    from core.base.browser.browser_client import Browser


@dataclass(frozen=True)
class TurnContext:
    """Where an agent works during one turn."""

    machine: Machine
    lease: Lease
    issue: Issue | None
    source: Source | None
    """The one that relative paths are in."""
    sources: list[Source]
    views: Views
    is_aside: bool = False
    """Whether it answers a person's side question, and so must disturb nobody."""
    source_to_mend: Source | None = None
    """The one whose set-up and check a person has sent this scout to mend."""
    window: int = 0
    """Its model's, in tokens, if that is known."""
    local_model: LocalModel | None = None
    """The Forge's, for a builder that may use one."""
    commands: CommandGroup = field(default_factory=CommandGroup)
    browsers: list["Browser"] = field(default_factory=list)
    """Holds the turn's one browser, once it has been used."""

    @property
    def kind(self) -> str:
        """Which tools it has. A hired builder or reviewer between issues only reads, as a scout does."""
        return str(self.lease.role.kind) if self.issue or self.lease.role.kind == "manager" else "scout"

    @property
    def workspace(self) -> int:
        return int(self.lease.agent.workspace)


@dataclass
class ToolUse:
    """One call of a tool."""

    context: TurnContext
    key: str
    tool: str
    unread_kinds: Callable[[], Awaitable[set[str]]]
    """The kinds of mail that have come for the agent, and that it has not been shown."""
    images: list[Image] = field(default_factory=list)
    """What the tool shows along with its result."""
    last_words: str | None = None
    """A tool sets this to end the turn without a further request: to its final text, or to "" for none."""

    async def begin(self) -> None:
        """From here on the call is never made again: after a kill, it is reported as interrupted."""
        async with self.context.lease.writing():
            await call_ledger.write(self.context.lease, self.key, self.tool, None)

    async def keep(self, result: str) -> str:
        """Store the result. Inside the transaction of the call's effect, that makes the effect happen once."""
        await call_ledger.write(self.context.lease, self.key, self.tool, result)
        return result


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Awaitable[str]]

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def spec(self) -> ToolSpec:
        schema = self._arguments.model_json_schema()
        parameters: dict[str, Any] = {"required": []} | _plain(schema, schema.pop("$defs", {}))
        return ToolSpec(self.name, " ".join((self.function.__doc__ or "").split()), parameters)

    async def run(self, use: ToolUse, given: Mapping[str, Any] | str) -> str:
        return await self.function(use, **self.read(given))

    def read(self, given: Mapping[str, Any] | str) -> dict[str, Any]:
        model = self._arguments
        try:
            if isinstance(given, str):
                arguments = model.model_validate_json(given, extra="forbid")
            else:
                arguments = model.model_validate(given, extra="forbid")
        except ValidationError as error:
            raise called_wrongly(self.name, self._problems(error)) from None
        return dict(arguments)

    def _problems(self, error: ValidationError) -> list[str]:
        problems, unknown = [], defaultdict[tuple[int | str, ...], list[str]](list)
        for each in error.errors():
            if each["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
                unknown[each["loc"][:-1]].append(".".join(map(str, each["loc"])))
            else:
                problems.append(f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg']}")
        for place, names in unknown.items():
            schema = self.spec.parameters
            for step in place:
                schema = schema.get("items" if isinstance(step, int) else "properties", {})
                schema = schema if isinstance(step, int) else schema.get(step, {})
            problems.append(no_such_arguments(names, schema.get("properties", {})))
        return problems

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        _, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
        }
        return create_model(self.name, __config__=ConfigDict(coerce_numbers_to_str=True), **fields)


def called_wrongly(tool: str, problems: list[str]) -> Refusal:
    return Refusal(f"{tool} was called wrongly ({'; '.join(problems)}). Mend the call.")


def no_such_arguments(unknown: Iterable[str], known: Iterable[str]) -> str:
    return f"there is no argument {', '.join(unknown)}: it takes {', '.join(known) or 'none'}"


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Without titles, defaults, references and null alternatives, which cost tokens and confuse small models."""
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    kept = {key: value for key, value in schema.items() if key not in ("title", "default", "anyOf")}
    if "items" in kept:
        kept["items"] = _plain(kept["items"], definitions)
    if "properties" in kept:
        kept["properties"] = {name: _plain(each, definitions) for name, each in kept["properties"].items()}
    return (_plain(schema["anyOf"][0], definitions) if "anyOf" in schema else {}) | kept
