"""Static embeddings, sentence similarity and nearest neighbor search."""
