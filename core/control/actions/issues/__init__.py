"""Acts on issues and goals."""
