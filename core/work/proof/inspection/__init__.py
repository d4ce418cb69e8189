"""Reads a change without running it: its tests, its keys, its packages, and faults to put into it."""
