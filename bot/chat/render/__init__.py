"""Chat text that belongs to no platform, and the protocol behind which each platform sits."""
