"""Messages and views, as pure functions of stored state."""
