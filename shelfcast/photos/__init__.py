"""Photos: decoding, embeddings and their cache."""
