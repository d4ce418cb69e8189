"""What a command is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from core.base.system.settings import Settings
from core.team.messages.asks import Ask
from core.team.workspace.people import Person, Rank
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace
from core.work.issues.issues import Issue


class Chat(Protocol):
    """What only the chat side can do about the chat in which a command was typed."""

    is_private: bool

    async def switch(self, workspace_id: int) -> None: ...

    async def bind(self, workspace_id: int, hears: str, *, answers_all: bool, reaction: str) -> str:
        """Returns any advice."""

    async def unbind(self) -> None: ...

    def how_to_join(self, code: str) -> str: ...


@dataclass(frozen=True)
class Call:
    person: Person
    workspace: Workspace
    thread: Thread
    rest: str
    """What was typed after the command."""
    issue: Issue | None
    """The one whose card was replied to, or whose topic this is."""
    chat: Chat
    settings: Settings
    attachments: Sequence[Path] = ()
    agent: str = ""
    """The one at whose desk it was typed, or whose message it replies to."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    is_ours: bool = False
    """Whether no word of it is a model's or a person's, so that commands in it may be tapped."""
    diff_of: Issue | None = None
    """With an issue, `text` is its diff."""
    cards: Sequence[Ask] = ()
    links: Sequence[tuple[int, int, str]] = ()
    """Where each starts and ends in `text`, and its address."""
    choices: Sequence[tuple[str, str]] = ()
    """A label, and the command that choosing it stands for."""
    is_secret: bool = False
    """Whether only the person who asked may see it."""
    app: str = ""
    """An address that Telegram can open as a Mini App."""
    aloud: str = ""
    """Spoken in place of `text`, to anyone who has speech on."""


@dataclass(frozen=True)
class Command:
    run: Callable[[Call], Awaitable[str | Reply]]
    purpose: str
    argument: str = ""
    suggest: Callable[[Person, int], Awaitable[list[str]]] | None = None
    least: Rank = "viewer"
    """Enough to read the answer. An act checks for itself what it takes."""
    offered_to: Rank = "viewer"
    """The least role that /help shows it to among the commands of every day."""
