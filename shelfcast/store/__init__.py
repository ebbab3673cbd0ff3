"""The model store: versions, their cards and golden rows, and whether they are whole."""
