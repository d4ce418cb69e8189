"""What happens next: turns, tools, steps and the acts that span subjects."""
