"""Alignment of two texts at the level of sentences and of EDUs."""
