"""What a note says, about where, read by plain code."""
