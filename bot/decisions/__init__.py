"""A decision's life: proposed, approved, acted on, followed up."""
