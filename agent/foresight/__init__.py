"""A zone through time: what is usual, what is coming, and what an action really did."""
