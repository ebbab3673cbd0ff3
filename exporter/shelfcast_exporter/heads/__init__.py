"""A head for each kind of answer."""
