"""Exact rules that find mismatches in quantities, literals, notation, questions and document structure."""
