"""A submitted change: its checks, the merge queue, and pull requests."""
