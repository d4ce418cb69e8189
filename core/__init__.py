"""The team itself. It knows no chat platform and serves no HTTP."""
