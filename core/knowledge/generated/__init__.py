"""Makes a source's pages from its files, with no model call."""
