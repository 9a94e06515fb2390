"""Atomic file writes, model directories and ONNX sessions."""
