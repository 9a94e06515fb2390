"""The sources of pairs that the cross-encoder is trained on. `registry.load_source` is the entry point."""
