"""Duplicate detection in a list of texts."""
