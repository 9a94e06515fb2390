"""Distillation of the bundled cross-encoder from larger teachers."""
