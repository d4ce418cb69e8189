"""Agents, their roles and their place in the org chart."""
