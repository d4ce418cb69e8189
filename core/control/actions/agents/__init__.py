"""Acts on agents and roles: hiring, changing, pausing and placing."""
