"""A workspace, with its people, sources, threads and events."""
