"""Text inside the graph: from UTF-8 to letters, words, tokens and quantities."""
