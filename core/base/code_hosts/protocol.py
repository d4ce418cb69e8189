"""What delivery needs of a code host. GitLab's merge requests are pull requests here too."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

State = Literal["open", "closed", "merged"]
Readiness = Literal["ready", "blocked", "behind", "conflict", "maybe_conflict", "unknown"]
"""Gitea gives one answer for a conflict and for not having looked yet, which is `maybe_conflict`."""
MergeOutcome = Literal["merged", "queued", "behind", "later"]
LONGEST_LOG = 6000


@dataclass(frozen=True)
class Item:
    """An issue or a pull request."""

    number: int
    is_pull: bool
    url: str
    title: str
    body: str


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    body: str
    author: str
    state: State
    readiness: Readiness
    is_draft: bool
    is_from_fork: bool
    branch: str
    head: str
    head_ref: str
    """Under which the repository itself serves the head, also a fork's."""
    target: str
    target_tip: str
    merge_commit: str
    details: dict[str, Any] = field(repr=False)
    """As the host gave it, for its own adapter alone."""


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["pending", "failed", "over"]
    """One that was cancelled or waits for a person is nothing for a builder to mend."""
    detail: str = ""
    log: str = ""
    """Where its adapter finds the log, if the host ran it."""


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    text: str


@dataclass(frozen=True)
class Remark:
    """A review that says or asks something, or a comment on a line."""

    key: str
    author: str
    text: str
    asks_for_changes: bool = False
    path: str = ""
    line: int | None = None


@dataclass(frozen=True)
class LineComment:
    path: str
    line: int
    text: str
    old_path: str
    old_line: int | None
    """Where the line was before, unless it is new."""


class CodeHost(Protocol):
    """One repository. A call raises `Away` if it is worth repeating later, and `Rejected` if it is not."""

    name: str

    async def login(self) -> str: ...

    async def repository(self) -> str:
        """As "owner/name", and as it is called now."""

    async def may_push(self) -> bool: ...

    async def forbids_pushes(self, branch: str) -> bool:
        """Not where only force pushes and the like are forbidden."""

    async def fork(self) -> str:
        """The user's own, as "owner/name". It is made if there is none."""

    async def writers_among(self, logins: list[str]) -> set[str]:
        """Those who may push. Anybody can comment, so only their words count."""

    async def item(self, number: int, *, is_pull: bool) -> Item: ...

    async def labelled(self, label: str) -> list[Item]:
        """The open ones, oldest first."""

    async def comments_on(self, number: int, *, is_pull: bool) -> list[Comment]: ...

    async def pull(self, number: int) -> PullRequest: ...

    async def open_pull(self, *, branch: str, fork: str, target: str, title: str, body: str) -> PullRequest:
        """Or the one that the branch has, in any state."""

    async def set_body(self, number: int, body: str) -> None: ...

    async def set_open(self, number: int, *, is_open: bool) -> None: ...

    async def diff_of(self, pull: PullRequest) -> str: ...

    async def checks_of(self, pull: PullRequest, *, on_target: bool = False) -> list[Check]:
        """The latest run of each."""

    async def log_of(self, check: Check) -> str:
        """Up to its last error. Empty if there is none to be had."""

    async def remarks_on(self, number: int) -> list[Remark]:
        """Anybody's but a bot's, without those that have not been sent."""

    async def comment(self, number: int, text: str, in_place_of: Comment | None = None) -> None: ...

    async def comment_on_lines(self, pull: PullRequest, heading: str, comments: list[LineComment]) -> None:
        """It neither approves nor asks for changes."""

    async def bring_up_to_date(self, pull: PullRequest) -> None: ...

    async def merge(self, pull: PullRequest) -> MergeOutcome:
        """Exactly that head, or not at all. `Rejected` means that it takes a person."""

    async def is_queued(self, pull: PullRequest) -> bool: ...


async def report_of(host: CodeHost, check: Check) -> str:
    log = await host.log_of(check) if check.log else ""
    return "\n".join(filter(None, [f"{check.name}:", check.detail, log[-LONGEST_LOG:]]))


async def remarks_of_writers(host: CodeHost, number: int) -> list[Remark]:
    remarks = await host.remarks_on(number)
    writers = await host.writers_among([each.author for each in reversed(remarks)]) if remarks else set()
    return [each for each in remarks if each.author in writers]
