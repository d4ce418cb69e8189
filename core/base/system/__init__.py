"""Settings, logs, git, text and other things of the machine."""
