"""The tables of schedules and watchdogs."""
