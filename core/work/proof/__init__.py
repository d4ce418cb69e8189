"""What code establishes about a change, with no database and no model. `prover.py` has the order."""
