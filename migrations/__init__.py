"""The database's history. A released migration is never edited."""
