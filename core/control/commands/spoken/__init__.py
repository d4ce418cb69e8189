"""Telling a spoken command from a sentence, and carrying it out as the typed one."""
