"""What is stored of turns: leases, tool calls and conversations."""
