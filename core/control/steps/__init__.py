"""The steps from a builder's clone to its merge, a file for each. Start with `pipeline.py`, which has their order."""
