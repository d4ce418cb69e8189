"""A source's repository, our mirror of it, and what can be read from its files."""
