"""Nudges through PgQueuer, and the lanes that act on them."""
