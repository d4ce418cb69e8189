"""The folders in which commands run: builders' clones, and clean checkouts."""
