"""Tokenization, sentence splitting, normalization and the lexicon."""
