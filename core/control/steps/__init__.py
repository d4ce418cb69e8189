"""Job handlers that move an issue from one step to the next."""
