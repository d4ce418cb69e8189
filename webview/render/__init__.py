"""Turns data into HTML. Nothing here reads the database."""
