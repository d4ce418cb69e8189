"""Draws replies, cards and issues as chat messages, and reads buttons back."""

import dataclasses
import re
from pathlib import Path

from bot.chat.render.markdown import from_markdown
from bot.chat.render.platform import Button, File, Message, Platform
from bot.chat.render.rich_text import RichText, defuse, join, plain, show_invisible, styled
from core.base.system.text_length import clip, one_line
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Option
from core.team.workspace import attachment_files
from core.work.issues.issues import Issue
from core.work.issues.page_pictures import TO_FOLLOW

LONGEST_OUTCOME = 300
LONGEST_CARD_NAME = 70
LONGEST_CODE_ON_CARD = 1300
LONGEST_REPLY = 12_000
LONGEST_HEAD = 700
LONGEST_DRAFT = 1500
GO_ON = re.compile(r"go-on:([0-9]{1,18})")
SIGNS = {
    "backlog": "💤",
    "todo": "▫️",
    "in_progress": "🔨",
    "in_review": "👀",
    "blocked": "⚠️",
    "done": "✅",
    "cancelled": "✖️",
}


@dataclasses.dataclass(frozen=True)
class Artist:
    """Draws for one platform, and keeps what is too long for a message among one workspace's files."""

    platform: Platform
    home: Path
    workspace: int

    def text(self, body: RichText, *, silent: bool = False) -> list[Message]:
        """Only the first part of a long text makes a sound."""
        return [Message(part, silent=silent or index > 0) for index, part in enumerate(self.platform.split(body))]

    def reply(self, heading: str, markdown: str, *, silent: bool) -> list[Message]:
        if len(markdown) <= LONGEST_REPLY:
            rendered = from_markdown(markdown)
            body = rendered if rendered.text.strip() else defuse(plain(show_invisible(markdown)))
            return self.text(join([_bold(heading), body]), silent=silent)
        head = markdown[:LONGEST_HEAD].rpartition("\n")[0].strip() or markdown[:LONGEST_HEAD]
        body = join([_bold(heading), from_markdown(head), plain("\n\nAll of it is in the file below.")])
        return [*self.text(body, silent=silent), self.as_file("reply.md", markdown)]

    def draft(self, heading: str, markdown: str) -> Message:
        shown = markdown if len(markdown) <= LONGEST_DRAFT else "… " + markdown[-LONGEST_DRAFT:]
        return Message(self.platform.split(join([_bold(heading), from_markdown(shown), plain(" ✍️")]))[-1], silent=True)

    def file(self, heading: str, path: Path, caption: str) -> list[Message]:
        if not path.is_file() or path.stat().st_size > self.platform.upload_limit:
            limit = f"{self.platform.title} takes {self.platform.upload_limit // 10**6} MB"
            words = f"{heading}{caption}\nThe file cannot be sent, since {limit}. It is at {path}."
            return self.text(defuse(plain(words)), silent=True)
        body = defuse(join([_bold(heading), plain(caption)]))
        if len(body.text) <= LONGEST_HEAD // 2:
            return [Message(body, silent=True, file=File(path.name, path))]
        return [*self.text(body, silent=True), Message(RichText(), silent=True, file=File(path.name, path))]

    def card(self, ask: Ask, heading: str = "", *, silent: bool = False) -> list[Message]:
        """A card's messages, the whole of a long command first."""
        code = show_invisible(ask.card.code)
        whole = [self.as_file("whole.txt", code)] if len(code) > LONGEST_CODE_ON_CARD else []
        *first, last = card_parts(self.platform, ask, heading)
        return [*whole, *first, dataclasses.replace(last, silent=silent)]

    def as_file(self, name: str, text: str) -> Message:
        path = attachment_files.new_path(self.home, self.workspace, name)
        path.write_text(text, encoding="utf-8", errors="replace")
        return Message(RichText(), silent=True, file=File(name, path))


def card_parts(platform: Platform, ask: Ask, heading: str = "") -> list[Message]:
    """The last has the buttons or, once the ask is closed, its outcome."""
    card, code = ask.card, show_invisible(ask.card.code)
    text = card.text if ask.state == "open" else card.text.replace(f"\n{TO_FOLLOW}", "")  # they no longer will
    pieces = [join([_bold(f"{heading}{card.title}"), plain(f"\n{text}" if text else "")])]
    if code:
        pieces.append(styled(code[:LONGEST_CODE_ON_CARD], "pre"))
    if len(code) > LONGEST_CODE_ON_CARD:
        pieces.append(_bold(f"That is only the start. All {len(code):,} characters are in the file above."))
    *first, last = (
        Message(part, silent=True) for part in platform.split(defuse(join(pieces, "\n\n")), LONGEST_OUTCOME + 3)
    )
    if ask.state == "open":
        buttons = (Button(option.label, f"{ask.id}:{ask.token}:{index}") for index, option in enumerate(card.options))
        return [*first, dataclasses.replace(last, buttons=tuple(buttons))]
    outcome = ask.outcome if len(ask.outcome) <= LONGEST_OUTCOME else ask.outcome[:LONGEST_OUTCOME] + "…"
    return [*first, Message(join([last.body, _bold(outcome)], "\n\n"))]


def prompt(ask: Ask, row_option: str, how: str = "", buttons: tuple[Button, ...] = ()) -> Message:
    """A request for the words that go with an option. `row_option` is as in the outbox.

    It names its card, since several may wait.
    """
    key = row_option.partition(" ")[2]
    question = next((each.needs_words for each in ask.card.options if each.key == key), "") or ask.card.title
    lines = [plain(f"{question} {how}".strip())]
    if question != ask.card.title:
        lines.append(styled(f"For the card “{one_line(ask.card.title, LONGEST_CARD_NAME)}”", "italic"))
    return Message(defuse(join(lines, "\n")), buttons)


def issue_card(heading: str, issue: Issue, line: str) -> Message:
    reason = f"\n{clip(issue.reason, LONGEST_OUTCOME)}" if issue.reason else ""
    state = defuse(plain(f"\n{SIGNS[issue.status]} {line}{reason}"))
    return Message(join([_bold(f"{heading}{issue.label}"), state]), go_on_with(issue), silent=True)


def go_on_with(issue: Issue) -> tuple[Button, ...]:
    """For one that was cancelled after work on it had begun."""
    is_offered = issue.status == "cancelled" and issue.is_built_on
    return (Button("Go on with it", f"go-on:{issue.id}"),) if is_offered else ()


async def read_button(data: str) -> tuple[Ask, Option] | None:
    match = re.fullmatch(r"([0-9]{1,18}):(\w+):([0-9]{1,2})", data)
    ask = await asks.find(int(match[1])) if match else None
    if not match or not ask or ask.token != match[2] or int(match[3]) >= len(ask.card.options):
        return None
    return ask, ask.card.options[int(match[3])]


def _bold(text: str) -> RichText:
    return defuse(styled(text, "bold"))
