"""`issue`."""
