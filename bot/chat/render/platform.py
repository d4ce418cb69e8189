"""The small protocol behind which each chat platform sits.

A chat is named by an address. A private chat's is its person's account id. A group's or channel's is the adapter's
own, never like an account id, and that of a topic or thread inside it is the same followed by "/" and an id.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from bot.chat.render.rich_text import RichText


def parent_of(chat: str) -> str:
    """The group or channel that holds a topic; any other chat is its own."""
    return chat.partition("/")[0]


@dataclass(frozen=True)
class Sender:
    id: str
    name: str


@dataclass(frozen=True)
class Attachment:
    kind: str
    """In a word or two: "photo", "document", "voice note", "sticker"."""
    name: str = ""
    size: int = 0
    """In bytes; 0 when the platform does not say."""
    ref: str = ""
    """What `download` needs, also after a restart. Empty for what is no file, such as a poll."""


@dataclass(frozen=True)
class Quote:
    """The message that was replied to."""

    message: str
    sender: str = ""
    """Its writer's name."""
    text: str = ""
    is_ours: bool = False
    button: str = ""
    """The data of its first button, if it has one."""
    attachments: tuple[Attachment, ...] = ()
    excerpt: str = ""
    """The part of it that whoever replies has selected."""
    chat: str = ""
    """Where it is, if that may be another chat: a thread's first message is in the channel around it."""


@dataclass(frozen=True)
class Said:
    """A person's message. A slash command, however it was given, is the text "/name arguments"."""

    chat: str
    sender: Sender
    message: str
    text: str
    """Without any mention of the bot, and with other mentions as readable names."""
    mentions_us: bool = False
    edited: bool = False
    forwarded: bool = False
    """Somebody else's words: never a command or an answer to a card."""
    attachments: tuple[Attachment, ...] = ()
    album: str = ""
    """The same for messages that were sent as one album."""
    may_continue: bool = False
    """Whether it is so long that the person's app may have cut a paste here."""
    quote: Quote | None = None
    receipt: str = ""
    """If set, the platform shows a spinner until `acknowledge` gets it."""

    @property
    def is_private(self) -> bool:
        return self.chat == self.sender.id

    @property
    def is_bare(self) -> bool:
        """Whether it is one new attachment of the sender's own, with no words."""
        return len(self.attachments) == 1 and not (self.text or self.forwarded or self.edited)


@dataclass(frozen=True)
class Pressed:
    chat: str
    sender: Sender
    receipt: str
    message: str
    data: str


@dataclass(frozen=True)
class Post:
    """Anybody's message in a thread. An app's writer has no id."""

    message: str
    writer: Sender
    text: str
    attachments: tuple[Attachment, ...] = ()
    forwarded: bool = False
    """Whether somebody else's words are among it."""


@dataclass(frozen=True)
class Picked:
    """A person has picked a message to be an issue, by a shortcut or by a reaction."""

    chat: str
    sender: Sender
    receipt: str
    message: str
    reaction: str = ""
    """The emoji's name."""
    posts: tuple[Post, ...] = ()
    """Its thread, oldest first, with the message itself."""
    is_whole: bool = True
    """False if the bot may not read the thread."""
    link: str = ""
    not_before: datetime | None = None
    """For a reaction that was found afterwards, and so has no time: when its message was written."""


@dataclass(frozen=True)
class Moved:
    """A group has a new address."""

    chat: str
    to: str


Act = Said | Pressed | Picked
Update = Act | Moved


@dataclass(frozen=True)
class RawUpdate:
    key: str
    """The same when the platform delivers this update again, and different for another bot's."""
    payload: dict[str, Any]
    cursor: tuple[str, int] | None = None
    """On a platform that replays nothing: the chat, and the position from which to catch up after this update."""


@dataclass(frozen=True)
class Button:
    label: str
    data: str
    opens_app: bool = False
    """Whether `data` is an address, to open inside the chat app. Only Telegram can."""


@dataclass(frozen=True)
class File:
    """An image is shown as one where the platform can."""

    name: str
    path: Path
    voice_seconds: int = 0
    """If set, it is Ogg Opus of that length, and is sent as a voice note where the platform can."""


@dataclass(frozen=True)
class Message:
    """One message, within the platform's limits. With a file, `body` is a caption of at most 900 characters."""

    body: RichText
    buttons: tuple[Button, ...] = ()
    silent: bool = False
    file: File | None = None


@dataclass(frozen=True)
class MenuItem:
    name: str
    purpose: str
    argument: str = ""
    """What may follow the command, in a few words; empty if nothing may."""


@dataclass(frozen=True)
class Rate:
    """At most `count` sends and edits in `seconds`, over all chats that share `bucket`."""

    bucket: str
    count: int
    seconds: float


class TryLater(Exception):
    """A passing fault. `seconds` is how long the platform asked us to wait, if it did."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class ChatClosed(Exception):
    """The bot is blocked, removed or not allowed to write there, or the person has not opened the chat yet."""


class TopicGone(Exception):
    """The topic or thread was deleted or closed."""


class ChatMoved(Exception):
    def __init__(self, to: str) -> None:
        super().__init__(f"The group is now {to}.")
        self.to = to


class Rejected(Exception):
    """The platform will never take this message, or give this file."""


class Inbox(Protocol):
    async def store(self, updates: Sequence[RawUpdate]) -> None:
        """The platform may hear that an update arrived only once this has returned."""

    async def cursors(self) -> Mapping[str, int]:
        """Each chat that we listen to, with its last stored position; with none, 0."""

    async def complete(self, chat: str, sender: Sender, command: str, typed: str) -> Sequence[str]:
        """Whole arguments to suggest for a command that is being typed."""


class Platform(Protocol):
    name: str
    title: str
    """Its name for people."""
    download_limit: int
    upload_limit: int
    """In bytes."""
    can_be_silent: bool
    """Whether it heeds `Message.silent`."""
    hears_reactions: bool

    async def open(self, menu: Sequence[MenuItem] = ()) -> None:
        """Raises a `Refusal` for a wrong token, and `TryLater` when the platform cannot be reached."""

    async def require_to_be_heard(self, *, may_poll: bool) -> None:
        """Raises a `Refusal` if the bot's messages go to another program. `may_poll` says that no `up` reads them."""

    async def close(self) -> None: ...

    def handle(self) -> str:
        """What people call the bot, once it is open: "@crew_bot"."""

    def how_to_pair(self, code: str) -> tuple[str, str]:
        """A link to open, and a sentence on what to do with it so that we get "/start CODE" in a private chat."""

    def group_advice(self) -> str:
        """What an owner has yet to do for the bot to hear a group; empty if nothing."""

    async def receive(self, inbox: Inbox) -> None:
        """Hand updates to the inbox for ever. A fault that only a person can mend is a `Refusal`."""

    def read(self, payload: dict[str, Any]) -> Update | None:
        """None for what is not listened to: bots, anonymous admins, and kinds of update that we do not know."""

    async def look_up(self, act: Act) -> Act:
        """With what the platform does not send along, and `read` so cannot know. Raises `TryLater` or `Rejected`."""

    async def download(self, attachment: Attachment, to: Path) -> None:
        """Raises `TryLater`, or `Rejected` when the file is gone or over `download_limit`."""

    def split(self, body: RichText, reserve: int = 0) -> list[RichText]:
        """Parts that each fit in a message, also once `reserve` characters of defused text are added."""

    def rates(self, chat: str) -> Sequence[Rate]: ...

    async def send(self, chat: str, message: Message, key: str) -> str:
        """The new message's id. Where the platform can, a second send with the same `key` makes no second message.

        Raises `TryLater`, `ChatClosed`, `TopicGone`, `ChatMoved` or `Rejected`, as `edit` and `open_topic` do.
        """

    async def edit(self, chat: str, message_id: str, message: Message) -> None:
        """Changes text and buttons. `Rejected` if that message is gone."""

    async def delete(self, chat: str, message_id: str) -> None:
        """Removes one of our own messages. `Rejected` if that message is gone."""

    async def open_topic(self, chat: str, title: str, message_id: str) -> str | None:
        """The address of a new topic, on our message where topics hang from one. None if `chat` cannot have one."""

    async def acknowledge(self, receipt: str, text: str) -> None:
        """Stop the spinner, showing `text`, if any, to that person alone. Like `show_typing`, it never raises."""

    async def show_typing(self, chat: str) -> None: ...


def how_to_join(platform: Platform, code: str) -> str:
    link, sentence = platform.how_to_pair(code)
    return f"{platform.title}: {link}\n{sentence}"
