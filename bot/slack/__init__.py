"""Slack, through its Web API and Socket Mode."""
