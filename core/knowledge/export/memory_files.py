"""A workspace's memory as Markdown files."""

from collections import defaultdict

from core.knowledge.memory import entries
from core.knowledge.memory.entries import Memory
from core.team.workspace import sources
from core.team.workspace.workspaces import Workspace


async def of(workspace: Workspace) -> dict[str, str]:
    """By path."""
    by_kind: defaultdict[str, list[Memory]] = defaultdict(list)
    by_day: defaultdict[str, list[Memory]] = defaultdict(list)
    for memory in await entries.latest(workspace.id):
        by_kind[memory.kind].append(memory)
        if memory.kind in ("journal", "report", "wrap-up"):
            by_day[f"{memory.created.astimezone():%Y-%m-%d}"].append(memory)
    context = {
        "Sources": "\n".join(f"- [[{source.name}]]" for source in await sources.of(workspace.id)),
        "Phase": _texts(by_kind["phase"]),
        "Objectives": _texts(by_kind["objectives"]),
        "Last wrap-up": _texts(by_kind["wrap-up"][-1:]),
    }
    sections = [f"## {heading}\n\n{text}" for heading, text in context.items() if text]
    return {
        "CONTEXT.md": "\n\n".join([f"# {workspace.name}", *sections]),
        "decisions.md": _log("Decisions", by_kind["decision"]),
        "learnings.md": _log("Learnings", [each for each in by_kind["learning"] if not each.waits_for]),
    } | {f"sessions/{day}.md": _log(day, memories) for day, memories in by_day.items()}


def _texts(memories: list[Memory]) -> str:
    return "\n\n".join(each.text for each in memories)


def _log(title: str, memories: list[Memory]) -> str:
    return "\n\n".join([f"# {title}", *(f"## {each.title}\n\n{each.text}\n\n*{each.origin}*" for each in memories)])
