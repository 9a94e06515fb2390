"""Passage alignment: text that one document copied or reworded from another."""
