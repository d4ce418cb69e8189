"""The protocol of engines, and what they all use."""
