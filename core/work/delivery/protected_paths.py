"""Protected paths: those that never change without a person's say, since they decide what runs and what agents obey."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

USUAL = (
    *(".github", ".gitlab-ci.yml", ".circleci", ".husky", ".githooks", ".pre-commit-config.yaml"),
    *(".gitlab", ".gitea", ".forgejo", ".woodpecker", ".woodpecker.yml", ".woodpecker.yaml"),
    *(".gitattributes", ".gitmodules", ".worktreeinclude", ".envrc", ".claude", ".mcp.json", ".vscode"),
    *("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "CODEOWNERS"),
)


def patterns_in(text: str) -> list[str]:
    """Parted by commas or lines."""
    return [pattern for each in re.split(r"[,\r\n]", text) if (pattern := each.strip().removeprefix("./").strip("/"))]


def among(paths: Iterable[str], own: str) -> list[str]:
    """A pattern names a file or a folder, at any depth and in any letter case."""
    patterns = [f"*/{each.lower().removeprefix('**/')}/*" for each in (*USUAL, *patterns_in(own))]
    return [path for path in paths if any(fnmatchcase(f"/{path.lower()}/", pattern) for pattern in patterns)]
