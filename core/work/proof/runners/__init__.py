"""Gets the result of each test out of a check command. One file for each test runner."""
