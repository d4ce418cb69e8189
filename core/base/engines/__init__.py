"""The programs that run a model over tools, behind one protocol."""
