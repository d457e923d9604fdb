"""Bolt's listeners on the way in, and the outbox's sender on the way out."""
