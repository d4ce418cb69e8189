"""Who may act, and which commands, hosts and engines are allowed."""
