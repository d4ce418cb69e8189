"""Mirrors, clones, checks and merges."""
