"""A change's diff in the chat: one message, whose buttons turn it from file to file.

A button names its commit and its page, so it needs no row and always shows the version that was asked for.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.chat.outgoing import outbox
from bot.chat.outgoing.messages import Artist
from bot.chat.render import narrow_diff
from bot.chat.render.platform import Button, Message, Pressed
from bot.chat.render.rich_text import RichText, defuse, join, plain, show_invisible, styled
from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_length import counted, one_line
from core.team.workspace.sources import Source
from core.work.delivery import change_files, changes
from core.work.delivery.change_files import Entry
from core.work.issues.issues import Issue

FILES_LISTED = 8
LONGEST_PATH, LONGEST_LABEL, LONGEST_HEADING = 80, 24, 350
DIGITS_OF_A_COMMIT = 16
BUTTON = re.compile(r"diff:([0-9]{1,18}):([0-9a-f]{16}):(page|list|whole):([0-9]{1,7}):([0-9]{1,4})")
LAST_PART = 9999


async def press(artist: Artist, issue: Issue, pressed: Pressed, button: re.Match[str]) -> None:
    chat, pager = pressed.chat, await _opened(artist, issue, button[2])
    view, index = button[3], min(int(button[4]), len(pager.entries) - 1)
    if view == "whole":
        await pager.send(chat, await pager.whole())
        return
    message = pager.contents(index) if view == "list" else await pager.page(index, int(button[5]))
    if shown := await outbox.shown_as(artist.platform.name, chat, pressed.message):
        await outbox.edit(shown, message)
    else:  # a kill came between its send and its record
        await pager.send(chat, message)


async def show(artist: Artist, chat: str, issue: Issue, commit: str) -> None:
    pager = await _opened(artist, issue, commit)
    await pager.send(chat, await pager.page(0, 0))


async def _opened(artist: Artist, issue: Issue, commit: str) -> "Pager":
    source = await Source.get(issue.source)
    if entries := await outside(change_files.listed, artist.home, source, commit):
        return Pager(artist, issue, source, commit, entries)
    raise Refusal(f"That version of #{issue.number} is no longer kept, or changes no file.")


@dataclass(frozen=True)
class Pager:
    artist: Artist
    issue: Issue
    source: Source
    commit: str
    entries: list[Entry]

    async def send(self, chat: str, message: Message) -> None:
        about = {"issue": self.issue.id, "workspace": self.issue.workspace}
        await outbox.put(self.artist.platform.name, chat, [message], **about)

    async def page(self, index: int, part: int) -> Message:
        entry = self.entries[index]
        content = await outside(change_files.content_of, self.artist.home, self.source, self.commit, entry)
        parts = [
            fitting
            for page in narrow_diff.pages(content.hunks or [])
            for fitting in self.artist.platform.split(styled(page, "pre", "diff"), LONGEST_HEADING)
        ] or [plain("It is too long to read here." if content.hunks is None else "It has no lines to show.")]
        part = min(part, len(parts) - 1)
        place = [f"file {index + 1:,} of {len(self.entries):,}"] if len(self.entries) > 1 else []
        place += [f"page {part + 1} of {len(parts)}"] if len(parts) > 1 else []
        body = join([self._title(*place), _named(entry, content.remarks), parts[part]], "\n")
        return Message(body, self._page_buttons(index, part, len(parts)), silent=True)

    def contents(self, first: int) -> Message:
        shown = list(enumerate(self.entries[first : first + FILES_LISTED], first))
        lines = [join([plain(f"{index + 1}. "), _named(entry)]) for index, entry in shown]
        buttons = [self._button(f"{index + 1}. {_name(entry)}", "page", index) for index, entry in shown]
        if first:
            buttons.append(self._button("‹ Back", "list", max(first - FILES_LISTED, 0)))
        if first + FILES_LISTED < len(self.entries):
            buttons.append(self._button("More ›", "list", first + FILES_LISTED))
        title = self._title(counted(len(self.entries), "file"), _counts(self.entries))
        return Message(join([title, *lines], "\n"), (*buttons, self._button("As a file", "whole")), silent=True)

    async def whole(self) -> Message:
        patch = await outside(changes.patch, self.artist.home, self.source, self.commit)
        return self.artist.as_file(f"issue-{self.issue.number}.diff", f"{patch}\n")

    def _page_buttons(self, index: int, part: int, parts: int) -> tuple[Button, ...]:
        buttons = []
        if part or index:
            before = (index, part - 1) if part else (index - 1, LAST_PART)
            buttons.append(self._button("‹ Back", "page", *before))
        if part + 1 < parts:
            buttons.append(self._button("More ›", "page", index, part + 1))
        elif index + 1 < len(self.entries):
            buttons.append(self._button("Next file ›", "page", index + 1))
        if len(self.entries) > 1:
            buttons.append(self._button("All files", "list", index - index % FILES_LISTED))
        return *buttons, self._button("As a file", "whole")

    def _title(self, *facts: str) -> RichText:
        age = "" if self.issue.commit.startswith(self.commit) else ", an earlier version"
        return join([styled(f"Diff of #{self.issue.number}{age}", "bold"), *map(plain, filter(None, facts))], " · ")

    def _button(self, label: str, view: str, index: int = 0, part: int = 0) -> Button:
        return Button(label, f"diff:{self.issue.id}:{self.commit[:DIGITS_OF_A_COMMIT]}:{view}:{index}:{part}")


def _named(entry: Entry, remarks: Sequence[str] = ()) -> RichText:
    facts = ", ".join(filter(None, [_counts([entry]), *(_short(remark, LONGEST_PATH) for remark in remarks)]))
    return defuse(join([styled(_short(entry.path, LONGEST_PATH), "code"), plain(f" {facts}".rstrip())]))


def _counts(entries: list[Entry]) -> str:
    added, removed = sum(each.added for each in entries), sum(each.removed for each in entries)
    return f"+{added:,} −{removed:,}" if added or removed else ""


def _name(entry: Entry) -> str:
    return one_line(_short(Path(entry.path).name, LONGEST_PATH), LONGEST_LABEL)


def _short(path: str, limit: int) -> str:
    """On one line, and with its end, which says most."""
    visible = show_invisible(well_formed(path)).replace("\n", "⏎").replace("\t", "⇥")
    return visible if len(visible) <= limit else "…" + visible[1 - limit :]
