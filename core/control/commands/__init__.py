"""Typed commands, answered from the database with no model call."""
