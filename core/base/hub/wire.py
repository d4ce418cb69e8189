"""What the hub and its clients say to each other."""

import hashlib
import json
import re
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from core.base.system.refusal import Refusal
from core.base.system.text import well_formed

USUAL_PORT = 7370
AUTH = "X-Org-Auth"
SLUG = re.compile(r"[a-z0-9][a-z0-9._-]{0,127}")
MOST_FILES = 10
WHOLE_TEXT = "message.txt"
LONGEST_BODY = 200_000
LONGEST_EVERYWHERE = 20_000
"""Orgtree's hub passes on no more of a body than this."""

Words = Annotated[str, BeforeValidator(lambda value: "" if value is None else value), AfterValidator(well_formed)]
Short = Annotated[Words, AfterValidator(lambda value: value[:255])]
Id = Annotated[Words, Field(max_length=255)]


class Rejected(Refusal):
    """By a hub, with the status that it answers."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Away(Refusal):
    """The same call may work later."""


class Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, populate_by_name=True, defer_build=True)


class Profile(Shape):
    slug: Short = ""
    org_name: Short = ""
    username: Short = ""
    blurb: Short = ""
    kind: Short = "org"


class Listed(Profile):
    online: bool = False
    last_seen: Short = ""


class Sending(Shape):
    id: Id = ""
    sender: Short = Field(default="", validation_alias="from", serialization_alias="from")
    to: Short = ""
    body: Words = ""
    kind: Short | None = None
    thread_id: Short | None = None
    reply_to: Short | None = None
    sent_at: Short | None = None
    attachments: list[Id] | None = None


class Attachment(Shape):
    id: Words
    name: Short = "file"
    bytes: int = 0
    is_body: bool = False
    """Whether it stands for the whole text of the message that has this id."""


class Envelope(Shape):
    id: str
    sender: Short = Field(default="", validation_alias="from")
    body: Words = ""
    body_bytes: int | None = None
    """Orgtree's second hub gives it when `body` is only the beginning."""
    attachments: list[Attachment] | None = None

    @property
    def files(self) -> list[Attachment]:
        whole = Attachment(id=self.id, name=WHOLE_TEXT, bytes=self.body_bytes or 0, is_body=True)
        return (self.attachments or [])[:MOST_FILES] + ([whole] if self.body_bytes else [])


class Receipt(Shape):
    id: Words = ""
    state: Short = ""
    at: Short = ""


class Receipts(Shape):
    receipts: list[Receipt] | None = None


class Acks(Shape):
    ids: list[Words] | None = None


class Roster(Shape):
    name: Short = ""
    roster: list[Listed]


class News(Shape):
    """A poll's answer."""

    messages: list[Envelope]
    receipts: list[Receipt] = Field(default_factory=list)
    roster: list[Listed] = Field(default_factory=list)


def fingerprint(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def offered_in(stored: str) -> list[Attachment]:
    return [Attachment.model_validate(each) for each in json.loads(stored or "[]")]
