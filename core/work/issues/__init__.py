"""Issues and their records."""
