"""What models learn from: catalog rows, datasets and their profiles."""
