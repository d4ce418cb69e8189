"""The moves of an issue from step to step, and what follows from them."""
