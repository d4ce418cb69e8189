"""Acts on schedules and watchdogs, and one run of each."""
