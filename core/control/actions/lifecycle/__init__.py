"""What can happen to an issue at any step: it starts, goes back, gets stuck, changes hands, or is closed."""
