"""The process and its chat side."""
