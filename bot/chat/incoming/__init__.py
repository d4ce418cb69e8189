"""What people send: storing an update, and finding whom it is for."""
