"""Owns all SQL. Times are epoch seconds throughout."""
