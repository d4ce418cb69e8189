"""What an engine is given, and the three kinds of event that it yields."""

import base64
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Protocol

from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.silence import Silence
from core.base.sandbox.runner import Outcome
from core.base.sandbox.views import Views
from core.base.system.refusal import Refusal

SUMMARY_ENDS = "[End of the summary.]"

Cut = Literal["length", "closed", "requests", "refusal"]
"""Why a response is not whole: the output limit, a stream that closed early, an agent's own limit, or a refusal."""


@dataclass(frozen=True)
class Account:
    """A way to a model. Each engine has one that is named after it, made of the settings and the user's own login."""

    name: str = ""
    engine: str = ""
    provider: str = ""
    """A name in `providers.PROVIDERS`; empty when its address or its server has to tell."""
    url: str = ""
    """A server's `/v1` address. An outside engine that has one uses it in place of its maker's."""
    key: str = field(default="", repr=False)
    folder: Path | None = None
    """Where an outside engine keeps this account's login and conversations; None for the user's own."""
    model: str = ""
    window: int = 0
    """In tokens, in place of what the server says."""
    at_once: int = 0
    """How many requests its server gets at a time; 0 for one if it is a local server, else any number."""
    fallback: str = ""
    """The account that takes over while this one is at its limit."""

    @property
    def is_login(self) -> bool:
        """Whether it runs on what its program is signed in to, which is often a person's plan."""
        return capabilities_of(self.engine).runs_a_program and not (self.key or self.url)


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    key: str
    """Names this call among all that the agent ever made, so that a call made again gives its stored result."""
    name: str
    arguments: Mapping[str, Any] | str
    id_in_response: str = ""
    """The model's own id for it, where a program passes that on."""


@dataclass(frozen=True)
class Image:
    """Shown to the model during this turn only."""

    data: bytes = field(repr=False)
    media_type: str

    @property
    def as_base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def as_url(self) -> str:
        return f"data:{self.media_type};base64,{self.as_base64}"


@dataclass(frozen=True)
class Prompt:
    text: str = ""
    images: Sequence[Image] = ()


@dataclass(frozen=True)
class ToolResult:
    text: str
    failed: bool = False
    images: Sequence[Image] = ()
    last_words: str | None = None
    """Set by a call that is meant to end the turn. `CurrentTurn.last_words` says whether it does."""


REPLY_NOT_SENT = "[Your turn goes on, and your `reply` has not been sent.]"


def no_such_tool(name: str, known: Iterable[str]) -> ToolResult:
    return ToolResult(f"You have no tool called {name}. Yours are {', '.join(known)}.", failed=True)


@dataclass(frozen=True)
class Verdict:
    answer: Literal["allow", "deny"]
    reason: str = ""


class Park(Exception):
    """A call must wait for a person, so the turn ends. Their answer comes as mail, and starts the next one.

    `CurrentTurn.call_tool` and `permit` raise it. The engine yields what it has to remember, and then lets it through.
    """


class CurrentTurn(Protocol):
    """What an engine may ask of the turn that runs it. Whatever these raise ends the turn."""

    async def read_mail(self) -> Prompt:
        """The mail that this turn has not read yet. Its text is empty when there is none."""

    async def pass_gate(self) -> None:
        """Return if one more model request may be made."""

    async def call_tool(self, call: ToolCall) -> ToolResult:
        """Run one of the brief's tools. A bad call comes back as a failed result."""

    async def last_words(self) -> str | None:
        """Ask once a response's calls have run. If they have ended the turn, this is its answer, which may be empty."""

    async def permit(self, command: str) -> Verdict:
        """May this command of the engine's own shell tool run? This may wait some minutes for a person, or park."""

    async def run_command(self, command: str, seconds: float, *, background: bool = False) -> Outcome | str:
        """Run a command that has been permitted, as the agent's mode and allow-list say. Of one that runs on in the
        background, this gives words for the model."""


@dataclass(frozen=True)
class Brief:
    instructions: str
    model: str
    tools: Sequence[ToolSpec]
    views: Views
    """An agent with no writable view gets no tool that writes or runs anything."""
    memory: Sequence[str]
    """What this engine asked to remember in the agent's earlier turns, oldest first.

    When it is empty the engine begins a fresh conversation, and the first mail that it reads opens with our summary.
    """
    turn: CurrentTurn
    unlisted_tools: Sequence[ToolSpec] = ()
    """Those that the model has to load first. A call of one by its own name works too."""
    shared_length: int = 0
    """How much of the instructions' start other agents of its role have too, so that a cache should end there."""
    drops_old_results: bool = False
    """Whether long results of earlier turns are to be forgotten, since nothing is cached anyway."""
    effort: str = ""
    """How hard the model thinks: low, medium or high; empty for its own default."""
    account: Account = Account()
    window: int = 0
    """The context window in force, in tokens; 0 if the server does not say."""
    silence: Silence = field(default_factory=Silence)
    """Every event and every call of the turn breaks it. The engine tells it of other signs of life, and of commands."""
    summary: Callable[[int], Awaitable[str]] | None = None
    """Our records of the conversation in at most that many characters, for an engine that must forget in mid-turn."""
    warn_of_write: Callable[[Path], Awaitable[str]] | None = None
    """What to tell a model that has written that file with the engine's own tool, if anything."""
    search_other_encodings: Callable[[str, str], Awaitable[str]] | None = None
    """A pattern's matches under a path, in the files that the engine's own search cannot read."""


@dataclass(frozen=True)
class Usage:
    """One model request. `input_tokens` includes those read from the cache and those written to it.

    Where it is 0, the server has not told, and the turn makes an estimate.
    """

    model: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    usd: float | None = None
    """What it cost, if the engine knows: 0 on a subscription or a local server. Otherwise a price list is asked."""
    server: str = field(default="", compare=False)
    """The address that answered, since each sells a model at its own price."""
    is_local: bool = field(default=False, compare=False)
    """Whether the user's own server ran the model, so that no list has its price."""
    is_estimate: bool = False
    covers: int = field(default=0, compare=False)
    """How many of the requests just before it are in these figures, for an engine that tells only in the end."""


@dataclass(frozen=True)
class Window:
    """How full one of a subscription's allowances is."""

    name: str
    """For people: "five-hour" or "weekly"."""
    used: float
    """From 0 to 1."""
    resets: datetime


@dataclass(frozen=True)
class Tried:
    """A finished call of one of the engine's own tools, for the loop breaker and the call log."""

    call: str
    """Its name and arguments, the same for the same call."""
    failed: bool
    result: str = field(default="", compare=False)


@dataclass(frozen=True)
class Step:
    """Stored before the engine goes on. A step with usage also says that the model has seen the mail read so far."""

    remember: Sequence[str] = ()
    usage: Usage | None = None
    fresh: bool = False
    """Whether `remember` replaces the earlier memory."""
    windows: Sequence[Window] = ()
    tried: Sequence[Tried] = ()
    has_seen_mail: bool = False
    """Says that the model has seen the mail, of a request whose usage comes later."""
    ends_a_response: bool = False
    """Says, as usage does, that the calls which follow are made knowing the results of those before."""


@dataclass(frozen=True)
class Answer:
    """The final text, stored together with the last step."""

    text: str
    step: Step = Step()
    cut: Cut | None = None


@dataclass(frozen=True)
class Draft:
    """The text so far of the response being written, without thinking; or, if it has none, what its tool is doing."""

    text: str


EngineEvent = Draft | Step | Answer


class EngineFailure(Refusal):
    """The model could not be used. `passing` says that trying again later may help."""

    def __init__(self, message: str, *, passing: bool) -> None:
        super().__init__(message)
        self.passing = passing
        self.retry_after: float | None = None
        """The seconds for which the server has asked to be left alone."""


class Rejected(EngineFailure):
    """The server finds the request itself invalid, which may be the fault of something in the conversation."""

    def __init__(self, message: str) -> None:
        super().__init__(message, passing=False)


class UsageLimit(EngineFailure):
    """The account has used up its allowance, and is frozen until it `resets`."""

    def __init__(self, message: str, resets: datetime | None = None) -> None:
        super().__init__(message, passing=True)
        self.resets = resets


class Incapable(EngineFailure):
    """The model cannot make a tool call, however it is corrected."""

    def __init__(self, message: str) -> None:
        super().__init__(message, passing=False)


class BadLogin(EngineFailure):
    """The key is refused or the login has expired, which only a person can mend."""

    def __init__(self, message: str) -> None:
        super().__init__(message, passing=False)


class Vanished(Exception):
    """Raised before any mail is read, when the stored conversation cannot be resumed. The turn begins a fresh one."""


class Engine(Protocol):
    """`capabilities.py` has what the rest of the code needs to know of each."""

    def run(self, brief: Brief) -> AsyncGenerator[EngineEvent, None]:
        """Run one turn, up to its `Answer`. Closing or cancelling it leaves no process behind."""
