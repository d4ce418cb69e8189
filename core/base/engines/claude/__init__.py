"""Claude Code as an engine."""
