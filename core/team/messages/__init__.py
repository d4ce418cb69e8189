"""Mail for agents, and asks for people."""
