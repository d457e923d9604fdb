"""One parser for snapshots, however they arrive."""
