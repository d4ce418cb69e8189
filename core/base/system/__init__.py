"""This machine: settings, git, and the runner with its sandbox."""
