"""The engines whose tools are all ours: Codex, opencode and other ACP agents."""
