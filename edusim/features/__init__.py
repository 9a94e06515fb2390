"""Pair features: metric similarities at both levels, and the cross-encoder's logits."""
