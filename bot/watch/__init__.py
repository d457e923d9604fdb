"""Finds imbalanced zones unasked, and keeps the channel quiet about them."""
