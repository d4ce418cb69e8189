"""A repository's own Claude Code skills and commands, read from the target branch."""

from dataclasses import dataclass
from pathlib import Path

from core.base.system.text_length import one_line
from core.knowledge.wiki import front_matter
from core.work.repositories.repo_hooks import read_inside

MOST = 50


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    steps: str
    path: str = ""
    is_for_people: bool = False
    """Whether its author wants it run only when a person says so."""


def in_folder(folder: Path) -> list[Skill]:
    files = {file.stem: file for file in folder.glob(".claude/commands/*.md")}
    files |= {file.parent.name: file for file in folder.glob(".claude/skills/*/SKILL.md")}
    found = []
    for name, file in sorted(files.items())[:MOST]:
        text = read_inside(folder, path := str(file.relative_to(folder)))
        if steps := front_matter.split(text)[1].strip():
            fields = front_matter.fields(text)
            description = one_line(str(fields.get("description") or steps.partition("\n")[0]), 250)
            is_for_people = str(fields.get("disable-model-invocation")).lower() == "true"
            found.append(Skill("-".join(name.lower().split()), description, steps, path, is_for_people))
    return found
