"""Gets the result of each test out of a check command.

`assets/` has one file for each test runner. They run beside the repository's code, reach it through the environment
(`run_folders.py`), and all write one kind of report (`case_reports.py`).
"""
