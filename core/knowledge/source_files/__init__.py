"""Which files of a source count, and their text."""
