"""Training code that rebuilds the bundled models."""
