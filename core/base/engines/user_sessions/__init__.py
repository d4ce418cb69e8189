"""The conversations that the user has had with Claude Code and Codex, read from the files that those keep."""
