"""What the steps in `core/control/steps` work with: commits, checks, the target branch and pull requests."""
