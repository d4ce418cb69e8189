"""An owner's acts: workspaces, sources, people, rules, accounts, budgets, workers and backups."""
