"""A language model's two jobs: reading a note and explaining a decision."""
