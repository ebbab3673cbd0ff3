"""Which columns a model reads, as what, and their features."""
