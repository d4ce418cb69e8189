"""Makes commits in the mirror as the user would: in their name, in the repository's style, and signed if they sign."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from core.base.system.git import GitFailure, Repository
from core.base.system.text_length import one_line
from core.team.workspace.sources import Source
from core.work.repositories import mirrors, remotes

SIGNING_SECONDS = 60
LONGEST_SUBJECT = 200
_CONVENTIONAL = re.compile(r"(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^)]*\))?!?: ")
_TAGGED = re.compile(r"\S+: |\[[^]]+] |[A-Z]+-\d+ |:\w+:|[^\x00-\u2000]\S? ")
_TYPES = {"mend": "fix", "repair": "fix", "document": "docs"} | {
    own: own for own in ("fix", "refactor", "test", "revert")
}


class SigningFailure(GitFailure):
    pass


async def make(
    home: Path, source: Source, tree: str, parents: Sequence[str], message: str, *, may_sign: bool = True
) -> str:
    mirror, env = mirrors.mirror_of(home, source), await identity(source)
    arguments = ("commit-tree", tree, *(word for parent in parents for word in ("-p", parent)))
    message = message.replace("\0", "").strip() + "\n"
    if not (may_sign and await _setting(source, "--type=bool", "commit.gpgSign") == "true"):
        return await mirror.run(*arguments, stdin=message, env=env)
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(message.encode(errors="replace"))
        try:
            signing = (*arguments, "-S", "-F", file.name)
            return await remotes.as_user(home, source, mirror.path, *signing, more=env, seconds=SIGNING_SECONDS)
        except GitFailure as failure:
            raise SigningFailure(
                f"Your git signs its commits, and this one could not be signed: unlock your key. {failure}"
            ) from None


async def identity(source: Source) -> dict[str, str]:
    found: dict[str, str] = {}
    for field in ("name", "email"):
        if value := await _setting(source, f"user.{field}"):
            found |= {f"GIT_{who}_{field.upper()}": value for who in ("AUTHOR", "COMMITTER")}
    return found


async def message_of(mirror: Repository, commit: str) -> str:
    return await mirror.run("log", "-1", "--format=%B", commit)


async def recent_subjects(mirror: Repository, base: str) -> list[str]:
    return (await mirror.run("log", "-30", "--no-merges", "--format=%s", base)).splitlines()


def advice(recent: list[str]) -> str:
    """For a builder, where the repository's subjects have a form that an issue's title lacks."""
    if not _mostly(recent, _TAGGED):
        return ""
    examples = "\n".join([one_line(each, 100) for each in recent if _TAGGED.match(each)][:6])
    return f"Give submit_work a `subject` in the style of this repository's commits:\n{examples}"


def in_style(subject: str, recent: list[str]) -> str:
    """As far as code can tell how."""
    subject = one_line(subject, LONGEST_SUBJECT)
    lowered = re.sub(r"^[A-Z](?=[a-z])", lambda letter: letter[0].lower(), subject)
    if _mostly(recent, _CONVENTIONAL):
        kind = _TYPES.get(lowered.partition(" ")[0], "feat")
        typed = f"{kind}: {lowered.removeprefix(f'{kind} ').rstrip('.')}"
        return subject if re.match(r"[a-z]+(\([^)]*\))?!?: ", subject) else typed
    return lowered if _mostly(recent, re.compile("[a-z]")) and not _TAGGED.match(subject) else subject


def _mostly(subjects: list[str], form: re.Pattern[str]) -> bool:
    return len(subjects) >= 3 and sum(bool(form.match(each)) for each in subjects) >= 0.6 * len(subjects)


async def _setting(source: Source, *name: str) -> str:
    is_there = source.branch and source.folder.is_dir()
    return await mirrors.users_repository(source).run("config", *name, ok=(0, 1)) if is_there else ""
