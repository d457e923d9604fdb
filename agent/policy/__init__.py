"""What each policy would earn, and which one to pick."""
