"""The questions of `setup` and `account add`."""
