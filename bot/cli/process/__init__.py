"""What `up` and `worker` are made of, and what keeps them running."""
