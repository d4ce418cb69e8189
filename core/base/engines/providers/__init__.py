"""Model servers and engine programs: where they are, and what they can do."""
