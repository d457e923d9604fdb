"""Measures readers on labelled notes."""
