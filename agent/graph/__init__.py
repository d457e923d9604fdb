"""The fixed steps from a snapshot and a note to a decision."""
