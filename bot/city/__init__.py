"""One city: its settings, store, clock and leads. Cities share nothing."""
