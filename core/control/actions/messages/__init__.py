"""Writing to agents, people and other organisations."""
