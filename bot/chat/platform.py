"""The small protocol behind which each chat platform sits."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from bot.chat.rich_text import RichText


@dataclass(frozen=True)
class Sender:
    id: str
    name: str


@dataclass(frozen=True)
class Said:
    """A person's message in a private chat."""

    chat: str
    sender: Sender
    text: str
    edited: bool = False
    forwarded: bool = False
    """Somebody else's words: never a command or an answer to a card."""
    attachment: str = ""
    """What came with it that is not text, in a word or two: "photo", "voice note"."""
    reply_to: str = ""
    quoted: str = ""
    """The text of the message replied to."""
    quoted_button: str = ""
    """The data of that message's first button, if it has one."""


@dataclass(frozen=True)
class Pressed:
    chat: str
    sender: Sender
    press_id: str
    message: str
    data: str


@dataclass(frozen=True)
class RawUpdate:
    key: str
    """The same when the platform delivers this update again, and different for another bot's."""
    payload: dict[str, Any]


@dataclass(frozen=True)
class Button:
    label: str
    data: str


@dataclass(frozen=True)
class Message:
    """One message, within the platform's limits."""

    body: RichText
    buttons: tuple[Button, ...] = ()
    wants_reply: bool = False
    """Whether the person's keyboard opens on a reply to it."""
    silent: bool = False
    file_name: str = ""
    """With a name, `body.text` is sent as a file."""


class TryLater(Exception):
    """A passing fault. `seconds` is how long the platform asked us to wait, if it did."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class ChatClosed(Exception):
    """The person has blocked the bot or has not opened the chat yet."""


class Rejected(Exception):
    """The platform will never take this message as it is."""


class Platform(Protocol):
    name: str
    text_limit: int
    """In UTF-16 units."""
    span_limit: int

    async def receive(self, store: Callable[[Sequence[RawUpdate]], Awaitable[None]]) -> None:
        """Hand updates to `store` for ever. The platform hears that one arrived only once `store` has returned."""

    def read(self, payload: dict[str, Any]) -> Said | Pressed | None:
        """None for what is not listened to: bots, groups, and kinds of update that we do not know."""

    async def send(self, chat: str, message: Message) -> str:
        """The new message's id. Raises `TryLater`, `ChatClosed` or `Rejected`, as `edit` does."""

    async def edit(self, chat: str, message_id: str, message: Message) -> None: ...

    async def acknowledge(self, press_id: str, text: str) -> None:
        """Stop the pressed button's spinner. Like `show_typing`, it never raises."""

    async def show_typing(self, chat: str) -> None: ...
