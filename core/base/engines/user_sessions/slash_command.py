"""The files that give Claude Code a `/pocketcrew` command, and Codex a `$pocketcrew` skill."""

import json
import shlex
from pathlib import Path

from core.base.engines.user_sessions import claude_files, codex_files
from core.base.system import atomic_files
from core.base.system.refusal import Refusal

MARK = "<!-- Written by `pocketcrew sessions --add-command`. -->"
PLACEHOLDER = "WHAT IS LEFT TO DO"
"""For Codex to replace with the user's words. Where there are none, it may leave this."""
_PURPOSE = "Hand this conversation and its work to pocketcrew, to go on from the phone"
_FOR_CLAUDE = """---
description: {purpose}
argument-hint: "[what is left to do]"
disable-model-invocation: true
allowed-tools: {allowed}
---
{mark}
```!
{adopt} --session ${{CLAUDE_SESSION_ID}} --task - <<'END_OF_POCKETCREW_TASK'
$ARGUMENTS
END_OF_POCKETCREW_TASK
```
Tell the user what that printed, and do nothing more: pocketcrew's builder has the work now.
"""
_FOR_CODEX = """---
name: pocketcrew
description: {purpose}
---
{mark}
Run this once, asking for escalated permissions, since it needs pocketcrew's database, which is outside the sandbox.
Put the user's words after the skill's name, if any, in place of {placeholder}.

```sh
{adopt} --session "$CODEX_THREAD_ID" --task - <<'END_OF_POCKETCREW_TASK'
{placeholder}
END_OF_POCKETCREW_TASK
```

Tell the user what it printed, and do nothing more: pocketcrew's builder has the work now.
"""
_ONLY_WHEN_NAMED = "policy:\n  allow_implicit_invocation: false\n"


def is_added() -> bool:
    return any(path.exists() for path in _places().values())


def add(program: Path, home: Path) -> list[Path]:
    """For each of the two that the user has used. A file of that name that is not ours is left alone."""
    places = _places()
    if not places:
        raise Refusal("Neither Claude Code nor Codex has been used by this user yet, so there is nothing to add it to.")
    for path in places.values():
        if path.exists() and MARK.encode() not in path.read_bytes():
            raise Refusal(f"{path} is there already, and is not pocketcrew's: move it away first.")
    adopt = shlex.join(["env", f"POCKETCREW_HOME={home}", str(program), "adopt"])
    for template, path in places.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        allowed = json.dumps([f"Bash({adopt}:*)"])
        text = template.format(purpose=_PURPOSE, mark=MARK, adopt=adopt, allowed=allowed, placeholder=PLACEHOLDER)
        atomic_files.write(path, text)
    if skill := places.get(_FOR_CODEX):
        skill.with_name("agents").mkdir(exist_ok=True)
        atomic_files.write(skill.with_name("agents") / "openai.yaml", _ONLY_WHEN_NAMED)
    return list(places.values())


def _places() -> dict[str, Path]:
    files = [
        (_FOR_CLAUDE, claude_files.folder(), "commands/pocketcrew.md"),
        (_FOR_CODEX, codex_files.folder(), "skills/pocketcrew/SKILL.md"),
    ]
    return {template: folder / name for template, folder, name in files if folder.is_dir()}
