"""Finding the columns that know the answer."""
