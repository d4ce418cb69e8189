"""Workspaces, people and agents, and the four nouns: mail, turns, asks and events."""
