"""Meets the world: Slack, feeds, HTTP and the command line."""
