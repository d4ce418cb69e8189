"""The runner of commands, with its sandbox, proxy and limits."""
