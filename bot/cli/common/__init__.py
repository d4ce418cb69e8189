"""What the terminal's commands share."""
