"""Acts on a change: its merge policy, its preview, and taking it over."""
