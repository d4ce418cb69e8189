"""What a second merge card says of the first: what has changed since, what was asked, and what the builder answered."""

from datetime import datetime
from pathlib import Path

from core.base.system.git import Repository
from core.base.system.text_length import one_line
from core.base.system.text_lists import some_of
from core.team.agents.agents import Agent
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.mail import Mail
from core.team.turns.leases import Turn
from core.team.workspace.sources import Source
from core.work.issues import record
from core.work.issues.issues import Issue
from core.work.repositories import mirrors

MOST_FILES_NAMED = 4
MOST_WISHES = 3
LONGEST_NAME = 60
LONGEST_WISH = 200
LONGEST_ANSWER = 400
ANSWERED = "Answered, and the change stands as"
"""How the note begins that ends a talk in which nothing changed. What was said before it was no wish."""

WISHES = """
    SELECT * FROM mail WHERE recipient = $1 AND issue = $2 AND created > $3 AND wakes AND sender <> ''
        AND kind IN ('message', 'review_result') ORDER BY id"""
LAST_ANSWER = """
    SELECT * FROM turn WHERE agent = $1 AND issue = $2 AND id >= $3 AND answer <> ''
    ORDER BY person IS NULL, id DESC LIMIT 1"""


async def since_last_card(home: Path, issue: Issue, source: Source) -> list[str]:
    """Empty for a first card, and where nothing has happened since the last."""
    last = await asks.latest_about(issue.id, "merge")
    if last is None or last.state == "open":
        return []
    talk = await _talk(issue, last)
    changed = await _changed(mirrors.mirror_of(home, source), last.subject, issue.commit)
    if changed or talk:
        return [f"Since the last card: {changed or 'no file has changed'}", *talk]
    return []


async def _changed(mirror: Repository, old: str, new: str) -> str:
    old_base = await mirror.resolve(f"{old}^")
    if not old_base:
        return "its commit is gone, so nothing can be compared"
    if old_base == await mirror.resolve(f"{new}^"):
        rows = [row.split("\t", 2) for row in await mirror.names("diff", "-z", "--numstat", "--no-renames", old, new)]
        added, removed = (sum(int(row[side].strip("-") or 0) for row in rows) for side in (0, 1))
        return f"+{added} −{removed} in {_named([row[2] for row in rows])}" if rows else ""
    before, after = await _edits(mirror, old), await _edits(mirror, new)
    paths = [path for path in sorted({*before, *after}) if before.get(path) != after.get(path)]
    own = f"its edits differ in {_named(paths)}" if paths else "its edits are the same"
    return f"it was moved onto newer work, and {own}"


async def _edits(mirror: Repository, commit: str) -> dict[str, list[str]]:
    """The lines that it adds to and removes from each file, wherever those are."""
    span = ("--no-renames", "--no-ext-diff", "--no-textconv", f"{commit}^", commit)
    paths = await mirror.names("diff", "-z", "--name-only", *span)
    patches = f"\n{await mirror.run('diff', '--unified=0', *span)}".split("\ndiff --git ")[1:]
    by_heading: dict[str, list[str]] = {}  # a file that has become a link has two patches under one heading
    for patch in patches:
        header, _, hunks = patch.partition("\n@@ ")
        lines = [line for line in hunks.split("\n")[1:] if not line.startswith("@@")]
        by_heading.setdefault(header.partition("\n")[0], []).extend(lines or [header])
    return dict(zip(paths, by_heading.values(), strict=True))


def _named(paths: list[str]) -> str:
    names = [one_line(path if path.isprintable() else repr(path), LONGEST_NAME) for path in paths]
    return some_of(names, MOST_FILES_NAMED)


async def _talk(issue: Issue, last: Ask) -> list[str]:
    """A line each, so that nobody's words can pose as ours."""
    wishes = await Mail.query(WISHES, issue.builder, issue.id, await _start_of_talk(issue, last))
    said = [(each.sender, _own_words(each)) for each in wishes if each.ask != last.id or each.kind == "message"]
    lines = [f"• {name} asked: {one_line(words, LONGEST_WISH)}" for name, words in said[-MOST_WISHES:]]
    if last.choice == "changes":
        lines.insert(0, f"• {one_line(last.outcome, LONGEST_WISH + LONGEST_NAME)}")
    first_turn = min((each.turn for each in wishes if each.turn), default=None)
    if first_turn and (turn := await Turn.first(LAST_ANSWER, issue.builder, issue.id, first_turn)):
        lines.append(f"• {(await Agent.get(turn.agent)).name} answered: {one_line(turn.answer, LONGEST_ANSWER)}")
    return lines


async def _start_of_talk(issue: Issue, last: Ask) -> datetime:
    ends = [note.created for note in await record.notes_on(issue) if not note.kind and note.text.startswith(ANSWERED)]
    start: datetime = max([last.created, *ends])
    return start


def _own_words(wish: Mail) -> str:
    """Without the remarks in brackets that chat puts first."""
    return wish.body.rpartition(")\n")[2] if wish.body.startswith("(") else str(wish.body)
