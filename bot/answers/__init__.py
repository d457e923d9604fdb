"""Answers to questions. None of them proposes anything."""
