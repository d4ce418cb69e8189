"""Memories: the shared state, decisions, learnings, the journal, reports and wrap-ups, all in one table."""

from collections.abc import Collection
from datetime import tzinfo
from typing import Literal, get_args

from piccolo.columns import Array, BigInt, Boolean, Integer, Text, Timestamptz

from core.base.search import words
from core.base.store.database import fetch
from core.base.store.rows import Row, link, now, optional
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.knowledge import knowledge_jobs
from core.knowledge.wiki import markup
from core.knowledge.wiki.page_edits import Author
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace

LONGEST_TEXT = 2000
MOST_ORIGINS_SHOWN = 5

Kind = Literal["phase", "objectives", "decision", "learning", "journal", "report", "wrap-up", "objection"]
"""An objection is why a change was once sent back. People can read it, and no prompt holds it."""
KINDS: tuple[Kind, ...] = get_args(Kind)
STATE: tuple[Kind, ...] = ("phase", "objectives")
US = Author("pocketcrew", is_person=False)


class Memory(Row):
    workspace = link(Workspace)
    kind = Text()
    text = Text()
    author = Text()
    by_person = Boolean()
    """Whether its words are a person's, which no repeat may change."""
    issues = Array(Integer())
    """The numbers of those that it came from. A learning is as strong as they are many."""
    terms = Array(Text())
    updated = Timestamptz()
    wrapped = Boolean()
    """Whether it needs no wrap-up, or has had one."""
    wrap_up = optional(BigInt)
    """The one that covers it, and may quote it."""
    waits_for = optional(BigInt)
    """A learning counts only once this issue has closed."""
    source = link(Source, null=True)
    commit = Text()
    """The change from which it was learned, if one landed."""
    files = Array(Text())
    versions = Array(Text())
    """Of those files, when it was last learned or confirmed."""
    pinned = Boolean()
    """Whether those two have been worked out."""
    stale = Boolean()

    rules = (
        "CREATE INDEX memory_kind ON memory (workspace, kind, id)",
        "CREATE UNIQUE INDEX memory_one_state ON memory (workspace, kind) WHERE kind IN ('phase', 'objectives')",
        "CREATE INDEX memory_waiting ON memory (waits_for) WHERE waits_for IS NOT NULL",
        "CREATE INDEX memory_unwrapped ON memory (workspace) WHERE NOT wrapped",
    )

    @property
    def title(self) -> str:
        return f"{self.kind.capitalize()} {self.id}"

    @property
    def line(self) -> str:
        """Later lines are indented, so that none can pass for another memory."""
        return f"{self.title} ({self.origin}): " + "\n    ".join(self.text.splitlines())

    @property
    def origin(self) -> str:
        return self.origin_in(None)

    def origin_in(self, zone: tzinfo | None) -> str:
        """When, from whom and from where, and whether it still holds. No zone is the machine's."""
        issues = " ".join(f"#{number}" for number in self.issues[-MOST_ORIGINS_SHOWN:])
        facts = [f"{self.created.astimezone(zone):%Y-%m-%d}", "" if self.author == US.name else self.author, issues]
        facts += [f"learned {len(self.issues)} times"] if self.kind == "learning" and len(self.issues) > 1 else []
        facts += (["possibly stale: its files have changed"] if self.stale else []) + (
            ["its issue is open"] if self.waits_for else []
        )
        return ", ".join(filter(None, facts))


async def add(workspace_id: int, kind: Kind, text: str, author: Author = US, **values: object) -> Memory:
    """The phase and the objectives replace the earlier ones. Those and a decision count once if repeated."""
    said = _said(text, author)
    sql = "SELECT * FROM memory WHERE workspace = $1 AND kind = $2 ORDER BY id DESC LIMIT 1"
    last = await Memory.first(sql, workspace_id, kind)
    if last and kind in ("decision", *STATE) and last.text == said["text"]:
        return last
    if last and kind in STATE:
        await _supersede(last, author)
    await knowledge_jobs.notes_changed(workspace_id)
    is_news = kind in ("decision", "journal", "report")
    return await Memory.add(workspace=workspace_id, kind=kind, wrapped=not is_news, **said, **values)


async def reword(memory: Memory, text: str, author: Author) -> None:
    """It is taken to hold for its files as they are now."""
    await memory.change(**_said(text, author), updated=now(), stale=False, pinned=False, commit="")
    await knowledge_jobs.notes_changed(memory.workspace)


async def retarget(workspace_id: int, moved: dict[str, str]) -> None:
    for memory in await Memory.query("SELECT * FROM memory WHERE workspace = $1 AND text LIKE '%[[%'", workspace_id):
        if (text := markup.retarget(memory.text, moved)) != memory.text:
            await memory.change(text=text, updated=now())


async def delete(memory: Memory) -> None:
    await fetch("DELETE FROM memory WHERE id = $1", memory.id)
    await knowledge_jobs.notes_changed(memory.workspace)


async def find(workspace_id: int, number: int) -> Memory | None:
    return await Memory.first("SELECT * FROM memory WHERE workspace = $1 AND id = $2::numeric", workspace_id, number)


async def numbered(workspace_id: int, number: int) -> Memory:
    if memory := await find(workspace_id, number):
        return memory
    raise Refusal(f"There is no memory {number}: give the number with which it is listed.")


async def latest(
    workspace_id: int, kinds: Collection[str] = KINDS, limit: int | None = None, skip: int = 0
) -> list[Memory]:
    """Oldest first, and without the `skip` newest."""
    sql = "SELECT * FROM memory WHERE workspace = $1 AND kind = ANY($2) ORDER BY id DESC LIMIT $3 OFFSET $4"
    return (await Memory.query(sql, workspace_id, list(kinds), limit, skip))[::-1]


def terms_of(text: str) -> list[str]:
    return sorted(words.asked(text))


async def _supersede(state: Memory, author: Author) -> None:
    """Only an agent's words that an agent replaces are erased. Any others move to the journal."""
    if state.by_person or author.is_person:
        text = f"{state.kind.capitalize()}, until replaced by {author.name}: {state.text}"
        await state.change(kind="journal", text=text, updated=now())
    else:
        await fetch("DELETE FROM memory WHERE id = $1", state.id)


def _said(text: str, author: Author) -> dict[str, object]:
    text = well_formed(text).strip()
    if not 0 < len(text) <= LONGEST_TEXT:
        raise Refusal(f"A memory takes 1 to {LONGEST_TEXT:,} characters: put anything longer on a page.")
    return {"text": text, "terms": terms_of(text), "author": author.name, "by_person": author.is_person}
