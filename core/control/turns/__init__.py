"""The loop that runs agents over their mail. Start with `turn.take_turn`."""
